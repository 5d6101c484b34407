AWSTemplateFormatVersion: "2010-09-09"
Description: A PostgreSQL database and a role that may read its present and future tables

Parameters:
  Server:
    Type: String
    Description: A server of the configuration, or the ARN of its secret
    Default: main

Resources:
  Database:
    Type: Outboard::PostgreSQL::Database
    Properties:
      Server: !Ref Server
      Name: reports

  Reader:
    Type: Outboard::PostgreSQL::Role
    Properties:
      Server: !Ref Server
      Name: reports_reader
      Password: "{{resolve:secretsmanager:reports/reader:SecretString:password}}"

  Connect:
    Type: Outboard::PostgreSQL::Grant
    Properties:
      Server: !Ref Server
      Role: !GetAtt Reader.RoleName
      Database: !GetAtt Database.DatabaseName
      ObjectType: DATABASE
      Privileges: [CONNECT]

  ReadTables:
    Type: Outboard::PostgreSQL::Grant
    Properties:
      Server: !Ref Server
      Role: !GetAtt Reader.RoleName
      Database: !GetAtt Database.DatabaseName
      ObjectType: TABLE
      Schema: public
      Object: "*"
      Privileges: [SELECT]
