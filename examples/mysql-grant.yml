AWSTemplateFormatVersion: "2010-09-09"
Description: A MySQL or MariaDB database and a user who may only read it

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
      Name: reports

  Reader:
    Type: Outboard::MySQL::User
    Properties:
      Server: !Ref Server
      Name: reports_reader
      Password: "{{resolve:secretsmanager:reports/reader:SecretString:password}}"

  Grant:
    Type: Outboard::MySQL::Grant
    Properties:
      Server: !Ref Server
      # Ref gives an Id. Fn::GetAtt gives the name, and makes the grant wait for both.
      User: !GetAtt Reader.UserName
      Database: !GetAtt Database.DatabaseName
      Privileges: [SELECT, SHOW VIEW]
