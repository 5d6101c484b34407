AWSTemplateFormatVersion: "2010-09-09"
Description: A new service, with a Snyk target, a generated password, and a database, user and grant

# The sandbox stands in for the secret. To rehearse the Outboard part without it, give the values:
#
#   outboard deploy new-service.yml --config outboard.jsonc --parameter Name=orders \
#     --value Password=local --resolve '{{resolve:secretsmanager:local:SecretString:password}}=PASSWORD'

Parameters:
  Name:
    Type: String
    Description: The service's name, which its repository, database and user take too
    AllowedPattern: "[a-z][a-z0-9_]{2,27}"
    ConstraintDescription: 3 to 28 small letters, digits and underscores, starting with a letter
  Stage:
    Type: String
    Description: Production is scanned more often and gets more connections
    AllowedValues: [development, production]
    Default: development
  Owner:
    Type: String
    Description: The GitHub organisation that holds the repository
    Default: acme
  Server:
    Type: String
    Description: A MySQL server of the configuration
    Default: main

Mappings:
  Stages:
    development: {Criticality: low, Connections: 10}
    production: {Criticality: high, Connections: 100}

Conditions:
  Production: !Equals [!Ref Stage, production]

Resources:
  Scan:
    Type: Outboard::Snyk::CodeRepositoryTarget
    Properties:
      IntegrationType: github-enterprise
      Repository: !Sub ${Owner}/${Name}
      Branches: [main]
      Lifecycle: [!Ref Stage]
      BusinessCriticality: [!FindInMap [Stages, !Ref Stage, Criticality]]
      TestFrequency: !If [Production, daily, weekly]
      PullRequests:
        Checks: true

  Password:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      Description: !Sub The database login of ${Name}
      GenerateSecretString:
        SecretStringTemplate: !Sub '{"username": "${Name}_app", "dbname": "${Name}"}'
        GenerateStringKey: password
        PasswordLength: 32
        ExcludePunctuation: true

  # Deleting the stack fails while this holds tables, unless ForceDelete was deployed first.
  Database:
    Type: Outboard::MySQL::Database
    Properties:
      Server: !Ref Server
      Name: !Ref Name
      CharacterSet: utf8mb4

  User:
    Type: Outboard::MySQL::User
    Properties:
      Server: !Ref Server
      Name: !Sub ${Name}_app
      Password: !Sub "{{resolve:secretsmanager:${Password}:SecretString:password}}"
      RequireTls: true
      MaxConnections: !FindInMap [Stages, !Ref Stage, Connections]

  Grant:
    Type: Outboard::MySQL::Grant
    Properties:
      Server: !Ref Server
      User: !GetAtt User.UserName
      Database: !GetAtt Database.DatabaseName
      Privileges: [ALL]

Outputs:
  SecretArn:
    Description: The secret that holds the user's name and password
    Value: !Ref Password
  DatabaseName:
    Value: !GetAtt Database.DatabaseName
  SnykTargetId:
    Value: !GetAtt Scan.TargetId
