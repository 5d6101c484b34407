AWSTemplateFormatVersion: "2010-09-09"
Description: What `make test-live` deploys to a MySQL or MariaDB server

Parameters:
  Stage: {Type: String, AllowedValues: [first, second]}
  Name: {Type: String}
  Password: {Type: String, NoEcho: true}
  Server: {Type: String, Default: main}

Conditions:
  First: !Equals [!Ref Stage, first]

Resources:
  Database:
    Type: Outboard::MySQL::Database
    Properties:
      Server: !Ref Server
      Name: !Ref Name
      Collation: !If [First, utf8mb4_bin, utf8mb4_general_ci]
  User:
    Type: Outboard::MySQL::User
    Properties:
      Server: !Ref Server
      Name: !Ref Name
      Password: !Ref Password
      Roles: !If [First, [], [!GetAtt Role.RoleName]]
      MaxConnections: !If [First, 1, 2]
  Grant:
    Type: Outboard::MySQL::Grant
    Properties:
      Server: !Ref Server
      User: !GetAtt User.UserName
      Database: !GetAtt Database.DatabaseName
      Privileges: !If [First, [SELECT, INSERT], [SELECT, UPDATE]]
  Role:
    Type: Outboard::MySQL::Role
    Properties:
      Server: !Ref Server
      Name: !Sub ${Name}_role
