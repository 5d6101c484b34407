AWSTemplateFormatVersion: "2010-09-09"
Description: A MySQL or MariaDB role that may read a database, and a user who has it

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
      Name: stock

  Viewers:
    Type: Outboard::MySQL::Role
    Properties:
      Server: !Ref Server
      Name: stock_viewers

  MayRead:
    Type: Outboard::MySQL::Grant
    Properties:
      Server: !Ref Server
      User: !GetAtt Viewers.RoleName
      Database: !GetAtt Database.DatabaseName
      Privileges: [SELECT]

  Auditor:
    Type: Outboard::MySQL::User
    Properties:
      Server: !Ref Server
      Name: auditor
      Password: "{{resolve:secretsmanager:stock/auditor:SecretString:password}}"
      Roles:
        - !GetAtt Viewers.RoleName

Outputs:
  RoleName:
    Value: !GetAtt Viewers.RoleName
