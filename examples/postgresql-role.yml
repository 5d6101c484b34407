AWSTemplateFormatVersion: "2010-09-09"
Description: A PostgreSQL group role and a member who can log in

Parameters:
  Server:
    Type: String
    Description: A server of the configuration, or the ARN of its secret
    Default: main

Resources:
  Analysts:
    Type: Outboard::PostgreSQL::Role
    Properties:
      Server: !Ref Server
      Name: analysts

  Dashboard:
    Type: Outboard::PostgreSQL::Role
    Properties:
      Server: !Ref Server
      Name: dashboard
      Password: "{{resolve:secretsmanager:dashboard/db:SecretString:password}}"
      ConnectionLimit: 10
      MemberOf:
        - !GetAtt Analysts.RoleName

Outputs:
  RoleName:
    Value: !GetAtt Dashboard.RoleName
