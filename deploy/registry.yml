# Written by `make generate` from internal/dev/project/registry.yml.tmpl.
AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  Installs Outboard in this account and Region. It registers the chosen services' types, sets their
  configuration, and can add a relay function in a VPC. It has no transform and no named role, so
  StackSets can deploy it anywhere.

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
  Services:
    Type: CommaDelimitedList
    Description: >-
      The services whose types to register, from Gremlin (1), MySQL (4), Opsgenie (3), PagerDuty (7), PostgreSQL (5), Snyk (1).
      Taking one out deregisters its types, so first delete their resources.
    Default: Gremlin,MySQL,PostgreSQL,Snyk
    AllowedPattern: Gremlin|MySQL|Opsgenie|PagerDuty|PostgreSQL|Snyk
  TypeQuota:
    Type: Number
    Description: How many private resource types this account may have in a Region.
    Default: 50
  ConfigArn:
    Type: String
    Description: >-
      The full ARN of the secret or SSM parameter that holds the configuration document. Without it
      the types are only registered, and `outboard configure` must follow.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:(secretsmanager|ssm):[^*]+)?
  ConfigVersion:
    Type: String
    Description: Any text. Change it to have the configuration read and set again.
    Default: ""
  CodeBucket:
    Type: String
    Description: The bucket that holds bootstrap.zip, for use with ConfigArn. Lambda needs it in the stack's own Region.
    Default: ""
  CodeBucketPerRegion:
    Type: String
    Description: Whether a dash and the Region follow CodeBucket, so that one StackSet serves several Regions.
    Default: "false"
    AllowedValues: ["true", "false"]
  CodeKey:
    Type: String
    Description: The key of bootstrap.zip. Give each release its own.
    Default: ""
  SubnetIds:
    Type: CommaDelimitedList
    Description: >-
      Private subnets for a relay function. They need a route to Secrets Manager, through a NAT
      gateway or a VPC endpoint. Without them there is no relay.
    Default: ""
    AllowedPattern: (subnet-[0-9a-f]+)?
  SecurityGroupIds:
    Type: CommaDelimitedList
    Description: The relay's security groups, which the databases must admit.
    Default: ""
    AllowedPattern: (sg-[0-9a-f]+)?
  RelayedServices:
    Type: CommaDelimitedList
    Description: The services whose calls the relay carries out.
    Default: MySQL,PostgreSQL
    AllowedPattern: (Gremlin|MySQL|Opsgenie|PagerDuty|PostgreSQL|Snyk)?
  RelaySecretArns:
    Type: CommaDelimitedList
    Description: >-
      The secrets and parameters that the relay may read: those that the relayed sections refer to,
      and those that their AllowedSecretPrefixes admit. Each may end in *.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:(secretsmanager|ssm):.+)?
  SecretArns:
    Type: CommaDelimitedList
    Description: >-
      The secrets that the database types may read: those that AllowedSecretPrefixes admits, each
      prefix followed by *. Secrets that the configuration names in dynamic references are read by
      whoever deploys the stack, and need no entry.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:secretsmanager:.+)?
  KeySecretArns:
    Type: CommaDelimitedList
    Description: >-
      The secrets that vendors' keys may be written to: those that AllowedSecretPrefixes admits in a
      section such as PagerDuty, each prefix followed by *.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:secretsmanager:.+)?
  KmsKeyArns:
    Type: CommaDelimitedList
    Description: The customer managed keys that encrypt any of these secrets.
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

Rules:
  AConfigurationNeedsTheCode:
    RuleCondition: !Not [!Equals [!Ref ConfigArn, ""]]
    Assertions:
      - Assert: !And [!Not [!Equals [!Ref CodeBucket, ""]], !Not [!Equals [!Ref CodeKey, ""]]]
        AssertDescription: With ConfigArn, give CodeBucket and CodeKey too.
  ARelayNeedsGroupsAndAConfiguration:
    RuleCondition: !Not [{"Fn::EachMemberEquals": [!Ref SubnetIds, ""]}]
    Assertions:
      - Assert: !And [!Not [{"Fn::EachMemberEquals": [!Ref SecurityGroupIds, ""]}], !Not [!Equals [!Ref ConfigArn, ""]]]
        AssertDescription: With SubnetIds, give SecurityGroupIds and ConfigArn too.

Conditions:
  # Conditions have no Fn::Contains. A list holds a name if cutting that out changes it.
  RegistersGremlin: !Not
    - !Equals
      - !Sub [",${List},", {List: !Join [",", !Ref Services]}]
      - !Join ["", !Split [",Gremlin,", !Sub [",${List},", {List: !Join [",", !Ref Services]}]]]
  RegistersMySQL: !Not
    - !Equals
      - !Sub [",${List},", {List: !Join [",", !Ref Services]}]
      - !Join ["", !Split [",MySQL,", !Sub [",${List},", {List: !Join [",", !Ref Services]}]]]
  RegistersOpsgenie: !Not
    - !Equals
      - !Sub [",${List},", {List: !Join [",", !Ref Services]}]
      - !Join ["", !Split [",Opsgenie,", !Sub [",${List},", {List: !Join [",", !Ref Services]}]]]
  RegistersPagerDuty: !Not
    - !Equals
      - !Sub [",${List},", {List: !Join [",", !Ref Services]}]
      - !Join ["", !Split [",PagerDuty,", !Sub [",${List},", {List: !Join [",", !Ref Services]}]]]
  RegistersPostgreSQL: !Not
    - !Equals
      - !Sub [",${List},", {List: !Join [",", !Ref Services]}]
      - !Join ["", !Split [",PostgreSQL,", !Sub [",${List},", {List: !Join [",", !Ref Services]}]]]
  RegistersSnyk: !Not
    - !Equals
      - !Sub [",${List},", {List: !Join [",", !Ref Services]}]
      - !Join ["", !Split [",Snyk,", !Sub [",${List},", {List: !Join [",", !Ref Services]}]]]
  HasConfig: !Not [!Equals [!Ref ConfigArn, ""]]
  BucketPerRegion: !Equals [!Ref CodeBucketPerRegion, "true"]
  InVpc: !Not [!Equals [!Join ["", !Ref SubnetIds], ""]]
  HasOwnRelay: !And [!Condition HasConfig, !Condition InVpc]
  HasRelaySecrets: !Not [!Equals [!Join ["", !Ref RelaySecretArns], ""]]
  HasSecrets: !Not [!Equals [!Join ["", !Ref SecretArns], ""]]
  HasKeySecrets: !Not [!Equals [!Join ["", !Ref KeySecretArns], ""]]
  HasKmsKeys: !Not [!Equals [!Join ["", !Ref KmsKeyArns], ""]]
  EncryptsKeys: !And [!Condition HasKeySecrets, !Condition HasKmsKeys]
  HasDatabaseUsers: !Not [!Equals [!Join ["", !Ref DatabaseUserArns], ""]]
  HasRelays: !Not [!Equals [!Join ["", !Ref RelayFunctionArns], ""]]

Outputs:
  ExecutionRoleArn:
    Description: The role that the handlers run with. A relay or secret in another account must admit it.
    Value: !GetAtt ExecutionRole.Arn
  LogGroup:
    Description: Where the handlers log, with a stream for each resource.
    Value: !Ref Logs
  RelayFunctionArn:
    Condition: HasOwnRelay
    Description: The relay. With this as a section's RelayFunctionArn, the outboard command reaches private servers.
    Value: !GetAtt Relay.Arn
  CredentialsArn:
    Condition: HasConfig
    Description: The secret that holds the credentials which the configuration has written out. Whoever deploys a stack must be able to read it.
    Value: !Ref Credentials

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
          # With a condition on the source, no log arrives.
          - Effect: Allow
            Principal: {Service: resources.cloudformation.amazonaws.com}
            Action: sts:AssumeRole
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
      # Every type waits for this role, and through this tag for Preflight. DependsOn cannot have a condition.
      Tags: !If [HasConfig, [{Key: outboard-preflight, Value: !Ref Preflight}], !Ref AWS::NoValue]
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

  MayWriteKeys:
    Type: AWS::IAM::Policy
    Condition: HasKeySecrets
    Properties:
      PolicyName: WriteKeys
      Roles: !If [HasOwnRelay, [!Ref ExecutionRole, !Ref RelayRole], [!Ref ExecutionRole]]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: secretsmanager:GetSecretValue
            Resource: !Ref KeySecretArns
          - Effect: Allow
            Action: secretsmanager:PutSecretValue
            Resource: !Ref KeySecretArns

  MayEncryptKeys:
    Type: AWS::IAM::Policy
    Condition: EncryptsKeys
    Properties:
      PolicyName: EncryptKeys
      Roles: !If [HasOwnRelay, [!Ref ExecutionRole, !Ref RelayRole], [!Ref ExecutionRole]]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: kms:GenerateDataKey
            Resource: !Ref KmsKeyArns
            Condition:
              StringLike:
                kms:ViaService: secretsmanager.*.amazonaws.com
                kms:EncryptionContext:SecretARN: !Ref KeySecretArns

  MayDecryptSecrets:
    Type: AWS::IAM::Policy
    Condition: HasKmsKeys
    Properties:
      PolicyName: DecryptSecrets
      Roles: !If [HasOwnRelay, [!Ref ExecutionRole, !Ref RelayRole], [!Ref ExecutionRole]]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: kms:Decrypt
            Resource: !Ref KmsKeyArns
            Condition:
              StringLike:
                # These names end alike in every partition.
                kms:ViaService: [secretsmanager.*.amazonaws.com, ssm.*.amazonaws.com]

  MayLogIn:
    Type: AWS::IAM::Policy
    Condition: HasDatabaseUsers
    Properties:
      PolicyName: LogIn
      Roles: !If [HasOwnRelay, [!Ref ExecutionRole, !Ref RelayRole], [!Ref ExecutionRole]]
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

  Relay:
    Type: AWS::Lambda::Function
    Condition: HasOwnRelay
    Metadata:
      # The defaults of CodeBucket and CodeKey are no names, and a rule keeps them from coming here.
      cfn-lint: {config: {ignore_checks: [W1030, W1031]}}
    Properties:
      Description: Carries out the calls of Outboard's resource types inside the VPC
      Runtime: provided.al2023
      Architectures: [x86_64]
      Handler: bootstrap
      Code:
        S3Bucket: !If [BucketPerRegion, !Sub "${CodeBucket}-${AWS::Region}", !Ref CodeBucket]
        S3Key: !Ref CodeKey
      MemorySize: 256
      LoggingConfig: {LogGroup: !Ref Logs}
      Role: !GetAtt RelayRole.Arn
      Timeout: 90
      Environment:
        Variables:
          OUTBOARD_CONFIG: !Ref ConfigArn
          OUTBOARD_SERVE_RELAY: only
      VpcConfig: {SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds}

  RelayRole:
    Type: AWS::IAM::Role
    Condition: HasOwnRelay
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: outboard
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt Logs.Arn
              - Effect: Allow
                Action: [secretsmanager:GetSecretValue, ssm:GetParameter]
                Resource: !Ref ConfigArn
              - !If
                - HasRelaySecrets
                - Effect: Allow
                  Action: [secretsmanager:GetSecretValue, ssm:GetParameter]
                  Resource: !Ref RelaySecretArns
                - !Ref AWS::NoValue
              # Lambda needs these to attach the function. The condition keeps them from its code.
              - Effect: Allow
                Action:
                  - ec2:AssignPrivateIpAddresses
                  - ec2:CreateNetworkInterface
                  - ec2:DeleteNetworkInterface
                  - ec2:DescribeNetworkInterfaces
                  - ec2:DescribeSubnets
                  - ec2:UnassignPrivateIpAddresses
                Resource: "*"
                Condition:
                  "Null":
                    lambda:SourceFunctionArn: "true"

  MayInvokeOwnRelay:
    Type: AWS::IAM::Policy
    Condition: HasOwnRelay
    Properties:
      PolicyName: InvokeOwnRelay
      Roles: [!Ref ExecutionRole]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !GetAtt Relay.Arn

  # CloudFormation has no resource for a private type's configuration, so this function sets it.
  Installer:
    Type: AWS::Lambda::Function
    Condition: HasConfig
    Metadata:
      # The defaults of CodeBucket and CodeKey are no names, and a rule keeps them from coming here.
      cfn-lint: {config: {ignore_checks: [W1030, W1031]}}
    Properties:
      Description: Checks the quota and sets the configuration of Outboard's resource types
      Runtime: provided.al2023
      Architectures: [x86_64]
      Handler: bootstrap
      Code:
        S3Bucket: !If [BucketPerRegion, !Sub "${CodeBucket}-${AWS::Region}", !Ref CodeBucket]
        S3Key: !Ref CodeKey
      MemorySize: 256
      LoggingConfig: {LogGroup: !Ref Logs}
      Role: !GetAtt InstallerRole.Arn
      Timeout: 600
      Environment:
        # These are no properties of its resources, since whoever may invoke the function could choose those.
        Variables:
          OUTBOARD_CONFIG: !Ref ConfigArn
          OUTBOARD_INSTALL_ORG: !Ref Org
          OUTBOARD_INSTALL_CREDENTIALS: !Ref Credentials
          OUTBOARD_INSTALL_RELAY: !If [HasOwnRelay, !GetAtt Relay.Arn, ""]
          OUTBOARD_INSTALL_RELAYED: !Join [",", !Ref RelayedServices]

  InstallerRole:
    Type: AWS::IAM::Role
    Condition: HasConfig
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: lambda.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: outboard
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [logs:CreateLogStream, logs:PutLogEvents]
                Resource: !GetAtt Logs.Arn
              - Effect: Allow
                Action: [secretsmanager:GetSecretValue, ssm:GetParameter]
                Resource: !Ref ConfigArn
              - Effect: Allow
                Action: secretsmanager:PutSecretValue
                Resource: !Ref Credentials
              - Effect: Allow
                Action: [cloudformation:ListTypes, cloudformation:SetTypeConfiguration]
                Resource: "*"
              - !If
                - HasKmsKeys
                - Effect: Allow
                  Action: kms:Decrypt
                  Resource: !Ref KmsKeyArns
                  Condition:
                    StringLike:
                      kms:ViaService: [secretsmanager.*.amazonaws.com, ssm.*.amazonaws.com]
                - !Ref AWS::NoValue

  Credentials:
    Type: AWS::SecretsManager::Secret
    Condition: HasConfig
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      Description: The credentials that Outboard's configuration has written out. Each installation overwrites them.

  Preflight:
    Type: Custom::OutboardPreflight
    Condition: HasConfig
    Properties:
      ServiceToken: !GetAtt Installer.Arn
      ServiceTimeout: 600
      Services: !Ref Services
      TypeQuota: !Ref TypeQuota
      RunAgainAfter: [!Ref Org, !Ref ConfigArn, !Ref ConfigVersion]

  Configuration:
    Type: Custom::OutboardConfiguration
    Condition: HasConfig
    Properties:
      ServiceToken: !GetAtt Installer.Arn
      ServiceTimeout: 600
      Services: !Ref Services
      RunAgainAfter:
        - !Ref ConfigArn
        - !Ref ConfigVersion
        - !If [HasOwnRelay, !GetAtt Relay.Arn, ""]
        - !Join [",", !Ref RelayedServices]
        - !If [RegistersGremlin, !Ref GremlinScenarioDefault, ""]
        - !If [RegistersMySQL, !Ref MySQLDatabaseDefault, ""]
        - !If [RegistersMySQL, !Ref MySQLGrantDefault, ""]
        - !If [RegistersMySQL, !Ref MySQLRoleDefault, ""]
        - !If [RegistersMySQL, !Ref MySQLUserDefault, ""]
        - !If [RegistersOpsgenie, !Ref OpsgenieIntegrationDefault, ""]
        - !If [RegistersOpsgenie, !Ref OpsgenieTeamDefault, ""]
        - !If [RegistersOpsgenie, !Ref OpsgenieUserDefault, ""]
        - !If [RegistersPagerDuty, !Ref PagerDutyEscalationPolicyDefault, ""]
        - !If [RegistersPagerDuty, !Ref PagerDutyIntegrationDefault, ""]
        - !If [RegistersPagerDuty, !Ref PagerDutyScheduleDefault, ""]
        - !If [RegistersPagerDuty, !Ref PagerDutyServiceDefault, ""]
        - !If [RegistersPagerDuty, !Ref PagerDutyTeamDefault, ""]
        - !If [RegistersPagerDuty, !Ref PagerDutyTeamMembershipDefault, ""]
        - !If [RegistersPagerDuty, !Ref PagerDutyUserDefault, ""]
        - !If [RegistersPostgreSQL, !Ref PostgreSQLDatabaseDefault, ""]
        - !If [RegistersPostgreSQL, !Ref PostgreSQLExtensionDefault, ""]
        - !If [RegistersPostgreSQL, !Ref PostgreSQLGrantDefault, ""]
        - !If [RegistersPostgreSQL, !Ref PostgreSQLRoleDefault, ""]
        - !If [RegistersPostgreSQL, !Ref PostgreSQLSchemaDefault, ""]
        - !If [RegistersSnyk, !Ref SnykCodeRepositoryTargetDefault, ""]

  GremlinScenario:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersGremlin
    Properties:
      TypeName: !Sub ${Org}::Gremlin::Scenario
      SchemaHandlerPackage: !Sub ${Packages}-gremlin-scenario.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  GremlinScenarioDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersGremlin
    Properties:
      TypeVersionArn: !Ref GremlinScenario

  MySQLDatabase:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersMySQL
    Properties:
      TypeName: !Sub ${Org}::MySQL::Database
      SchemaHandlerPackage: !Sub ${Packages}-mysql-database.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  MySQLDatabaseDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersMySQL
    Properties:
      TypeVersionArn: !Ref MySQLDatabase

  MySQLGrant:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersMySQL
    Properties:
      TypeName: !Sub ${Org}::MySQL::Grant
      SchemaHandlerPackage: !Sub ${Packages}-mysql-grant.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  MySQLGrantDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersMySQL
    Properties:
      TypeVersionArn: !Ref MySQLGrant

  MySQLRole:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersMySQL
    Properties:
      TypeName: !Sub ${Org}::MySQL::Role
      SchemaHandlerPackage: !Sub ${Packages}-mysql-role.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  MySQLRoleDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersMySQL
    Properties:
      TypeVersionArn: !Ref MySQLRole

  MySQLUser:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersMySQL
    Properties:
      TypeName: !Sub ${Org}::MySQL::User
      SchemaHandlerPackage: !Sub ${Packages}-mysql-user.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  MySQLUserDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersMySQL
    Properties:
      TypeVersionArn: !Ref MySQLUser

  OpsgenieIntegration:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersOpsgenie
    Properties:
      TypeName: !Sub ${Org}::Opsgenie::Integration
      SchemaHandlerPackage: !Sub ${Packages}-opsgenie-integration.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  OpsgenieIntegrationDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersOpsgenie
    Properties:
      TypeVersionArn: !Ref OpsgenieIntegration

  OpsgenieTeam:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersOpsgenie
    Properties:
      TypeName: !Sub ${Org}::Opsgenie::Team
      SchemaHandlerPackage: !Sub ${Packages}-opsgenie-team.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  OpsgenieTeamDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersOpsgenie
    Properties:
      TypeVersionArn: !Ref OpsgenieTeam

  OpsgenieUser:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersOpsgenie
    Properties:
      TypeName: !Sub ${Org}::Opsgenie::User
      SchemaHandlerPackage: !Sub ${Packages}-opsgenie-user.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  OpsgenieUserDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersOpsgenie
    Properties:
      TypeVersionArn: !Ref OpsgenieUser

  PagerDutyEscalationPolicy:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeName: !Sub ${Org}::PagerDuty::EscalationPolicy
      SchemaHandlerPackage: !Sub ${Packages}-pagerduty-escalationpolicy.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PagerDutyEscalationPolicyDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeVersionArn: !Ref PagerDutyEscalationPolicy

  PagerDutyIntegration:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeName: !Sub ${Org}::PagerDuty::Integration
      SchemaHandlerPackage: !Sub ${Packages}-pagerduty-integration.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PagerDutyIntegrationDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeVersionArn: !Ref PagerDutyIntegration

  PagerDutySchedule:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeName: !Sub ${Org}::PagerDuty::Schedule
      SchemaHandlerPackage: !Sub ${Packages}-pagerduty-schedule.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PagerDutyScheduleDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeVersionArn: !Ref PagerDutySchedule

  PagerDutyService:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeName: !Sub ${Org}::PagerDuty::Service
      SchemaHandlerPackage: !Sub ${Packages}-pagerduty-service.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PagerDutyServiceDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeVersionArn: !Ref PagerDutyService

  PagerDutyTeam:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeName: !Sub ${Org}::PagerDuty::Team
      SchemaHandlerPackage: !Sub ${Packages}-pagerduty-team.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PagerDutyTeamDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeVersionArn: !Ref PagerDutyTeam

  PagerDutyTeamMembership:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeName: !Sub ${Org}::PagerDuty::TeamMembership
      SchemaHandlerPackage: !Sub ${Packages}-pagerduty-teammembership.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PagerDutyTeamMembershipDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeVersionArn: !Ref PagerDutyTeamMembership

  PagerDutyUser:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeName: !Sub ${Org}::PagerDuty::User
      SchemaHandlerPackage: !Sub ${Packages}-pagerduty-user.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PagerDutyUserDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPagerDuty
    Properties:
      TypeVersionArn: !Ref PagerDutyUser

  PostgreSQLDatabase:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPostgreSQL
    Properties:
      TypeName: !Sub ${Org}::PostgreSQL::Database
      SchemaHandlerPackage: !Sub ${Packages}-postgresql-database.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PostgreSQLDatabaseDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPostgreSQL
    Properties:
      TypeVersionArn: !Ref PostgreSQLDatabase

  PostgreSQLExtension:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPostgreSQL
    Properties:
      TypeName: !Sub ${Org}::PostgreSQL::Extension
      SchemaHandlerPackage: !Sub ${Packages}-postgresql-extension.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PostgreSQLExtensionDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPostgreSQL
    Properties:
      TypeVersionArn: !Ref PostgreSQLExtension

  PostgreSQLGrant:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPostgreSQL
    Properties:
      TypeName: !Sub ${Org}::PostgreSQL::Grant
      SchemaHandlerPackage: !Sub ${Packages}-postgresql-grant.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PostgreSQLGrantDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPostgreSQL
    Properties:
      TypeVersionArn: !Ref PostgreSQLGrant

  PostgreSQLRole:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPostgreSQL
    Properties:
      TypeName: !Sub ${Org}::PostgreSQL::Role
      SchemaHandlerPackage: !Sub ${Packages}-postgresql-role.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PostgreSQLRoleDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPostgreSQL
    Properties:
      TypeVersionArn: !Ref PostgreSQLRole

  PostgreSQLSchema:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersPostgreSQL
    Properties:
      TypeName: !Sub ${Org}::PostgreSQL::Schema
      SchemaHandlerPackage: !Sub ${Packages}-postgresql-schema.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  PostgreSQLSchemaDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersPostgreSQL
    Properties:
      TypeVersionArn: !Ref PostgreSQLSchema

  SnykCodeRepositoryTarget:
    Type: AWS::CloudFormation::ResourceVersion
    Condition: RegistersSnyk
    Properties:
      TypeName: !Sub ${Org}::Snyk::CodeRepositoryTarget
      SchemaHandlerPackage: !Sub ${Packages}-snyk-coderepositorytarget.zip
      ExecutionRoleArn: !GetAtt ExecutionRole.Arn
      LoggingConfig: {LogGroupName: !Ref Logs, LogRoleArn: !GetAtt LogRole.Arn}
  SnykCodeRepositoryTargetDefault:
    Type: AWS::CloudFormation::ResourceDefaultVersion
    Condition: RegistersSnyk
    Properties:
      TypeVersionArn: !Ref SnykCodeRepositoryTarget
