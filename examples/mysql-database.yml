AWSTemplateFormatVersion: "2010-09-09"
Description: A MySQL or MariaDB database

Parameters:
  Server:
    Type: String
    Description: A server of the configuration, or the ARN of its secret
    Default: main

Resources:
  Database:
    Type: Outboard::MySQL::Database
    Properties:
      Server: !Ref Server
      Name: shop
      CharacterSet: utf8mb4
      Collation: utf8mb4_unicode_ci

Outputs:
  DatabaseName:
    Value: !GetAtt Database.DatabaseName
