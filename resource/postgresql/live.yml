AWSTemplateFormatVersion: "2010-09-09"
Description: What `make test-live` deploys to a PostgreSQL server

Parameters:
  Stage: {Type: String, AllowedValues: [first, second]}
  Name: {Type: String}
  Password: {Type: String, NoEcho: true}
  Server: {Type: String, Default: main}

Conditions:
  First: !Equals [!Ref Stage, first]

Resources:
  Database:
    Type: Outboard::PostgreSQL::Database
    Properties:
      Server: !Ref Server
      Name: !Ref Name
      PublicPrivileges: !If [First, [], [TEMPORARY]]
      ConnectionLimit: !If [First, 5, 6]
  Role:
    Type: Outboard::PostgreSQL::Role
    Properties:
      Server: !Ref Server
      Name: !Ref Name
      Password: !Ref Password
      ConnectionLimit: !If [First, 1, 2]
  Grant:
    Type: Outboard::PostgreSQL::Grant
    Properties:
      Server: !Ref Server
      Role: !GetAtt Role.RoleName
      Database: !GetAtt Database.DatabaseName
      ObjectType: DATABASE
      Privileges: !If [First, [CONNECT], [CONNECT, TEMPORARY]]
  Schema:
    Type: Outboard::PostgreSQL::Schema
    Properties:
      Server: !Ref Server
      Database: !GetAtt Database.DatabaseName
      Name: tools
      Owner: !If [First, !Ref AWS::NoValue, !GetAtt Role.RoleName]
  Extension:
    Type: Outboard::PostgreSQL::Extension
    Properties:
      Server: !Ref Server
      Database: !GetAtt Database.DatabaseName
      Name: citext
      Schema: !GetAtt Schema.SchemaName
