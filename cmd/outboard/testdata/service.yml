  Owner000:
    Type: Outboard::PostgreSQL::Role
    Properties: {Server: main, Name: owner_000, Password: !Ref Password}
  App000:
    Type: Outboard::PostgreSQL::Role
    Properties: {Server: main, Name: app_000, Password: !Ref Password}
  Database000:
    Type: Outboard::PostgreSQL::Database
    Properties: {Server: main, Name: service_000, Owner: !GetAtt Owner000.RoleName}
  Connect000:
    Type: Outboard::PostgreSQL::Grant
    Properties: {Server: main, Role: !GetAtt App000.RoleName, Database: !GetAtt Database000.DatabaseName, ObjectType: DATABASE, Privileges: [CONNECT]}
  Usage000:
    Type: Outboard::PostgreSQL::Grant
    Properties: {Server: main, Role: !GetAtt App000.RoleName, Database: !GetAtt Database000.DatabaseName, ObjectType: SCHEMA, Schema: public, Privileges: [USAGE]}
  Tables000:
    Type: Outboard::PostgreSQL::Grant
    Properties: {Server: main, Role: !GetAtt App000.RoleName, Database: !GetAtt Database000.DatabaseName, ObjectType: TABLE, Schema: public, Object: "*", Privileges: [SELECT]}
