AWSTemplateFormatVersion: "2010-09-09"
Description: A PostgreSQL database and the role that owns it

Parameters:
  Server:
    Type: String
    Description: A server of the configuration, or the ARN of its secret
    Default: main

Resources:
  Owner:
    Type: Outboard::PostgreSQL::Role
    Properties:
      Server: !Ref Server
      Name: shop_owner

  Database:
    Type: Outboard::PostgreSQL::Database
    Properties:
      Server: !Ref Server
      Name: shop
      Owner: !GetAtt Owner.RoleName
      ConnectionLimit: 50

Outputs:
  DatabaseName:
    Value: !GetAtt Database.DatabaseName
