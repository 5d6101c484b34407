AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  Registers Outboard's resource types in this account and Region, from the packages that
  `make package` builds. It has no transform and no named role, so StackSets can deploy it anywhere.

Parameters:
  Packages:
    Type: String
    Description: >-
      What the packages' S3 URLs have in common: s3://my-bucket/v1/outboard for
      s3://my-bucket/v1/outboard-mysql-user.zip and the rest. Give each release its own folder;
      changing this registers the new versions and makes them the default.
    AllowedPattern: s3://[^/]+/(.+/)?[a-z0-9]+
    ConstraintDescription: must be an S3 URL that ends with Org in lower case, such as s3://my-bucket/v1/outboard
  Org:
    Type: String
    Description: The first part of the types' names, as given to `make package ORG=`.
    Default: Outboard
    AllowedPattern: "[A-Za-z0-9]{2,64}"
  SecretArns:
    Type: CommaDelimitedList
    Description: >-
      The secrets that the database types may read: those that AllowedSecretPrefixes admits, each
      prefix followed by *. Secrets that the configuration names in dynamic references are read by
      whoever deploys the stack, and need no entry.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:secretsmanager:.+)?
  KmsKeyArns:
    Type: CommaDelimitedList
    Description: The customer managed keys that encrypt those secrets.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:kms:.+)?
  DatabaseUserArns:
    Type: CommaDelimitedList
    Description: The rds-db users that the database types may log in as with IamAuthentication.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:rds-db:.+)?
  RelayFunctionArns:
    Type: CommaDelimitedList
    Description: The functions that the configuration names in RelayFunctionArn.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:lambda:.+)?
  LogRetentionInDays:
    Type: Number
    Description: How long the handlers' logs are kept.
    Default: 90
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]

Conditions:
  HasSecrets: !Not [!Equals [!Join ["", !Ref SecretArns], ""]]
  HasKmsKeys: !Not [!Equals [!Join ["", !Ref KmsKeyArns], ""]]
  HasDatabaseUsers: !Not [!Equals [!Join ["", !Ref DatabaseUserArns], ""]]
  HasRelays: !Not [!Equals [!Join ["", !Ref RelayFunctionArns], ""]]

Outputs:
  ExecutionRoleArn:
    Description: The role that the handlers run with. A relay or secret in another account must admit it.
    Value: !GetAtt ExecutionRole.Arn
  LogGroup:
    Description: Where the handlers log, with a stream for each resource.
    Value: !Ref Logs

Resources:
  Logs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: !Ref LogRetentionInDays

  LogRole:
    Type: AWS::IAM::Role
    Properties:
      Description: Lets Outboard's resource types write to their log group.
      MaxSessionDuration: 43200
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: resources.cloudformation.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
              StringLike:
                aws:SourceArn: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:type/resource/${Org}-*
      Policies:
        - PolicyName: Logs
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogGroup, logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt Logs.Arn

  ExecutionRole:
    Type: AWS::IAM::Role
    Properties:
      Description: What Outboard's resource types run as.
      MaxSessionDuration: 43200
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: resources.cloudformation.amazonaws.com}
            Action: sts:AssumeRole
            Condition:
              StringEquals:
                aws:SourceAccount: !Ref AWS::AccountId
              StringLike:
                aws:SourceArn: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:type/resource/${Org}-*

  MayReadSecrets:
    Type: AWS::IAM::Policy
    Condition: HasSecrets
    Properties:
      PolicyName: ReadSecrets
      Roles: [!Ref ExecutionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref SecretArns

  MayDecryptSecrets:
    Type: AWS::IAM::Policy
    Condition: HasKmsKeys
    Properties:
      PolicyName: DecryptSecrets
      Roles: [!Ref ExecutionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: kms:Decrypt
            Resource: !Ref KmsKeyArns
            Condition:
              StringLike:
                kms:ViaService: !Sub secretsmanager.*.${AWS::URLSuffix}

  MayLogIn:
    Type: AWS::IAM::Policy
    Condition: HasDatabaseUsers
    Properties:
      PolicyName: LogIn
      Roles: [!Ref ExecutionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: rds-db:connect
            Resource: !Ref DatabaseUserArns

  MayInvokeRelays:
    Type: AWS::IAM::Policy
    Condition: HasRelays
    Properties:
      PolicyName: InvokeRelays
      Roles: [!Ref ExecutionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !Ref RelayFunctionArns

  # `make generate` writes the rest of this file.

  GremlinScenario:
    Type: AWS::CloudFormation::ResourceVersion
    Properties:
      TypeName: !Sub ${Org}::Gremlin::Scenario
      SchemaHandlerPackage: !Sub ${Packages}-gremlin-scenario.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  GremlinScenarioDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Properties:
      TypeVersionArn: !Ref GremlinScenario

  MySQLDatabase:
    Type: AWS::CloudFormation::ResourceVersion
    Properties:
      TypeName: !Sub ${Org}::MySQL::Database
      SchemaHandlerPackage: !Sub ${Packages}-mysql-database.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  MySQLDatabaseDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Properties:
      TypeVersionArn: !Ref MySQLDatabase

  MySQLGrant:
    Type: AWS::CloudFormation::ResourceVersion
    Properties:
      TypeName: !Sub ${Org}::MySQL::Grant
      SchemaHandlerPackage: !Sub ${Packages}-mysql-grant.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  MySQLGrantDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Properties:
      TypeVersionArn: !Ref MySQLGrant

  MySQLUser:
    Type: AWS::CloudFormation::ResourceVersion
    Properties:
      TypeName: !Sub ${Org}::MySQL::User
      SchemaHandlerPackage: !Sub ${Packages}-mysql-user.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  MySQLUserDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Properties:
      TypeVersionArn: !Ref MySQLUser

  PostgreSQLDatabase:
    Type: AWS::CloudFormation::ResourceVersion
    Properties:
      TypeName: !Sub ${Org}::PostgreSQL::Database
      SchemaHandlerPackage: !Sub ${Packages}-postgresql-database.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PostgreSQLDatabaseDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Properties:
      TypeVersionArn: !Ref PostgreSQLDatabase

  PostgreSQLGrant:
    Type: AWS::CloudFormation::ResourceVersion
    Properties:
      TypeName: !Sub ${Org}::PostgreSQL::Grant
      SchemaHandlerPackage: !Sub ${Packages}-postgresql-grant.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PostgreSQLGrantDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Properties:
      TypeVersionArn: !Ref PostgreSQLGrant

  PostgreSQLRole:
    Type: AWS::CloudFormation::ResourceVersion
    Properties:
      TypeName: !Sub ${Org}::PostgreSQL::Role
      SchemaHandlerPackage: !Sub ${Packages}-postgresql-role.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PostgreSQLRoleDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Properties:
      TypeVersionArn: !Ref PostgreSQLRole

  SnykCodeRepositoryTarget:
    Type: AWS::CloudFormation::ResourceVersion
    Properties:
      TypeName: !Sub ${Org}::Snyk::CodeRepositoryTarget
      SchemaHandlerPackage: !Sub ${Packages}-snyk-coderepositorytarget.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  SnykCodeRepositoryTargetDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Properties:
      TypeVersionArn: !Ref SnykCodeRepositoryTarget
