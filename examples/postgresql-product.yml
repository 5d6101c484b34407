AWSTemplateFormatVersion: "2010-09-09"
Description: A closed PostgreSQL database with a schema, an extension and two logins, whose data outlives the stack

Parameters:
  Server:
    Type: String
    Description: A server of the configuration, or the ARN of its secret
    Default: main
  Keeper:
    Type: String
    Description: An existing role, which takes the data over when the stack is deleted
    Default: archive
  Rotation:
    Type: String
    Description: Change this after the secret was rotated, to give the logins the new password
    Default: first

Resources:
  Owner:
    Type: Outboard::PostgreSQL::Role
    Properties:
      Server: !Ref Server
      Name: ledger_owner
      Password: "{{resolve:secretsmanager:ledger/db:SecretString:password}}"
      PasswordVersion: !Ref Rotation
      Superuser: false
      ReassignOwnedTo: !Ref Keeper

  App:
    Type: Outboard::PostgreSQL::Role
    Properties:
      Server: !Ref Server
      Name: ledger_app
      Password: "{{resolve:secretsmanager:ledger/db:SecretString:password}}"
      PasswordVersion: !Ref Rotation
      Superuser: false
      Settings:
        - {Name: search_path, Value: "books, public"}
        - {Name: statement_timeout, Value: 15s}

  Database:
    Type: Outboard::PostgreSQL::Database
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Server: !Ref Server
      Name: ledger
      Owner: !GetAtt Owner.RoleName
      PublicPrivileges: []

  Books:
    Type: Outboard::PostgreSQL::Schema
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Server: !Ref Server
      Database: !GetAtt Database.DatabaseName
      Name: books
      Owner: !GetAtt Owner.RoleName

  CaseInsensitiveText:
    Type: Outboard::PostgreSQL::Extension
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Server: !Ref Server
      Database: !GetAtt Database.DatabaseName
      Name: citext
      Schema: !GetAtt Books.SchemaName

  MayConnect:
    Type: Outboard::PostgreSQL::Grant
    Properties:
      Server: !Ref Server
      Role: !GetAtt App.RoleName
      Database: !GetAtt Database.DatabaseName
      ObjectType: DATABASE
      Privileges: [CONNECT]

  MayUseBooks:
    Type: Outboard::PostgreSQL::Grant
    Properties:
      Server: !Ref Server
      Role: !GetAtt App.RoleName
      Database: !GetAtt Database.DatabaseName
      ObjectType: SCHEMA
      Schema: !GetAtt Books.SchemaName
      Privileges: [USAGE]

  MayUseTables:
    Type: Outboard::PostgreSQL::Grant
    Properties:
      Server: !Ref Server
      Role: !GetAtt App.RoleName
      Database: !GetAtt Database.DatabaseName
      ObjectType: TABLE
      Schema: !GetAtt Books.SchemaName
      Object: "*"
      Privileges: [SELECT, INSERT]

Outputs:
  DatabaseName:
    Value: !GetAtt Database.DatabaseName
