AWSTemplateFormatVersion: "2010-09-09"
Description: >-
  Outboard as a Lambda function of your own. It serves every type as a custom resource and, if asked,
  carries out the calls that the registry types relay to it. It can run in a VPC.

Parameters:
  CodeBucket:
    Type: String
    Description: The bucket, in this Region, that holds bootstrap.zip, from a release archive or `make package`.
    MinLength: 3
  CodeKey:
    Type: String
    Description: The zip's key. Give each release its own; changing this upgrades the function.
    MinLength: 1
  ConfigArn:
    Type: String
    Description: >-
      The full ARN of the secret or SSM parameter that holds the configuration document. Only Custom::DB
      works without one.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:(secretsmanager|ssm):[^*]+)?
  SecretArns:
    Type: CommaDelimitedList
    Description: >-
      The secrets and parameters that the configuration refers to, and the secrets that its
      AllowedSecretPrefixes admit. Each may end in *. Templates cannot refer to these.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:(secretsmanager|ssm):.+)?
  AllowedReferences:
    Type: CommaDelimitedList
    Description: >-
      ARN prefixes, without *, of the secrets and parameters that templates may use in dynamic
      references, such as arn:aws:secretsmanager:eu-west-1:111122223333:secret:app/
    Default: ""
    AllowedPattern: (arn:[a-z-]+:(secretsmanager|ssm):[^*]+)?
  KeySecretArns:
    Type: CommaDelimitedList
    Description: >-
      The secrets that vendors' keys may be written to: those that AllowedSecretPrefixes admits in a
      section such as PagerDuty, each prefix followed by *.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:secretsmanager:.+)?
  KmsKeyArns:
    Type: CommaDelimitedList
    Description: The customer managed keys that encrypt any of those.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:kms:.+)?
  DatabaseUserArns:
    Type: CommaDelimitedList
    Description: The rds-db users that the function may log in as with IamAuthentication.
    Default: ""
    AllowedPattern: (arn:[a-z-]+:rds-db:.+)?
  ServeRelay:
    Type: String
    Description: Whether registry types may name this function in RelayFunctionArn.
    Default: "false"
    AllowedValues: ["true", "false"]
  CreateTopic:
    Type: String
    Description: Whether to add an SNS topic that templates can use as their ServiceToken.
    Default: "false"
    AllowedValues: ["true", "false"]
  SubnetIds:
    Type: CommaDelimitedList
    Description: >-
      Private subnets to run in. They need a route to S3, DynamoDB, Lambda, and Secrets Manager or SSM,
      through a NAT gateway or VPC endpoints.
    Default: ""
    AllowedPattern: (subnet-[0-9a-f]+)?
  SecurityGroupIds:
    Type: CommaDelimitedList
    Description: The function's security groups, which the databases must admit.
    Default: ""
    AllowedPattern: (sg-[0-9a-f]+)?
  ResponseHosts:
    Type: CommaDelimitedList
    Description: Further hosts that may get an answer, for a partition whose response bucket is not recognised.
    Default: ""
    AllowedPattern: "[A-Za-z0-9.-]*"
  LogRetentionInDays:
    Type: Number
    Description: How long the function's log is kept.
    Default: 90
    AllowedValues: [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653]

Rules:
  SubnetsNeedSecurityGroups:
    RuleCondition: !Not [{"Fn::EachMemberEquals": [!Ref SubnetIds, ""]}]
    Assertions:
      - Assert: !Not [{"Fn::EachMemberEquals": [!Ref SecurityGroupIds, ""]}]
        AssertDescription: With SubnetIds, give SecurityGroupIds too.

Conditions:
  HasConfig: !Not [!Equals [!Ref ConfigArn, ""]]
  HasSecrets: !Not [!Equals [!Join ["", !Ref SecretArns], ""]]
  HasReferences: !Not [!Equals [!Join ["", !Ref AllowedReferences], ""]]
  HasKeySecrets: !Not [!Equals [!Join ["", !Ref KeySecretArns], ""]]
  HasKmsKeys: !Not [!Equals [!Join ["", !Ref KmsKeyArns], ""]]
  EncryptsKeys: !And [!Condition HasKeySecrets, !Condition HasKmsKeys]
  HasDatabaseUsers: !Not [!Equals [!Join ["", !Ref DatabaseUserArns], ""]]
  HasTopic: !Equals [!Ref CreateTopic, "true"]
  InVpc: !Not [!Equals [!Join ["", !Ref SubnetIds], ""]]

Resources:
  Function:
    Type: AWS::Lambda::Function
    Properties:
      Description: Outboard's resource types, as custom resources and behind the relay
      Runtime: provided.al2023
      Architectures: [x86_64]
      Handler: bootstrap
      Code:
        S3Bucket: !Ref CodeBucket
        S3Key: !Ref CodeKey
      Role: !GetAtt Role.Arn
      MemorySize: 256
      Timeout: 900
      LoggingConfig:
        LogGroup: !Ref Logs
      Environment:
        Variables:
          # Always set: that is what makes the function refuse registry events.
          OUTBOARD_CONFIG: !If [HasConfig, !Ref ConfigArn, "{}"]
          OUTBOARD_LEDGER_TABLE: !Ref Ledger
          OUTBOARD_ALLOWED_REFERENCES: !Join [",", !Ref AllowedReferences]
          OUTBOARD_SERVE_RELAY: !Ref ServeRelay
          OUTBOARD_RESPONSE_HOSTS: !Join [",", !Ref ResponseHosts]
      VpcConfig: !If
        - InVpc
        - SubnetIds: !Ref SubnetIds
          SecurityGroupIds: !Ref SecurityGroupIds
        - !Ref AWS::NoValue

  Ledger:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: Resource, AttributeType: S}
      KeySchema:
        - {AttributeName: Resource, KeyType: HASH}
      TimeToLiveSpecification: {AttributeName: Expires, Enabled: true}

  Logs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      RetentionInDays: !Ref LogRetentionInDays

  Role:
    Type: AWS::IAM::Role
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
                Action: [dynamodb:GetItem, dynamodb:PutItem]
                Resource: !GetAtt Ledger.Arn
              - !If
                - HasConfig
                - Effect: Allow
                  Action: [secretsmanager:GetSecretValue, ssm:GetParameter]
                  Resource: !Ref ConfigArn
                - !Ref AWS::NoValue
              - !If
                - HasSecrets
                - Effect: Allow
                  Action: [secretsmanager:GetSecretValue, ssm:GetParameter]
                  Resource: !Ref SecretArns
                - !Ref AWS::NoValue
              - !If
                - HasReferences
                - Effect: Allow
                  Action: [secretsmanager:GetSecretValue, ssm:GetParameter]
                  # Each prefix, followed by *.
                  Resource: !Split [",", !Sub ["${Prefixes}*", {Prefixes: !Join ["*,", !Ref AllowedReferences]}]]
                - !Ref AWS::NoValue
              - !If
                - HasKmsKeys
                - Effect: Allow
                  Action: kms:Decrypt
                  Resource: !Ref KmsKeyArns
                  Condition:
                    StringLike:
                      kms:ViaService: [secretsmanager.*, ssm.*]
                - !Ref AWS::NoValue
              - !If
                - HasKeySecrets
                - Effect: Allow
                  Action: [secretsmanager:GetSecretValue, secretsmanager:PutSecretValue]
                  Resource: !Ref KeySecretArns
                - !Ref AWS::NoValue
              - !If
                - EncryptsKeys
                - Effect: Allow
                  Action: kms:GenerateDataKey
                  Resource: !Ref KmsKeyArns
                  Condition:
                    StringLike:
                      kms:ViaService: secretsmanager.*
                      kms:EncryptionContext:SecretARN: !Ref KeySecretArns
                - !Ref AWS::NoValue
              - !If
                - HasDatabaseUsers
                - Effect: Allow
                  Action: rds-db:connect
                  Resource: !Ref DatabaseUserArns
                - !Ref AWS::NoValue
              - !If
                - InVpc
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
                - !Ref AWS::NoValue

  # Apart from the role, which the function needs before it has an ARN.
  InvokeItself:
    Type: AWS::IAM::RolePolicy
    Properties:
      RoleName: !Ref Role
      PolicyName: invoke-itself
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !GetAtt Function.Arn

  Topic:
    Type: AWS::SNS::Topic
    Condition: HasTopic

  TopicMayInvoke:
    Type: AWS::Lambda::Permission
    Condition: HasTopic
    Properties:
      FunctionName: !Ref Function
      Action: lambda:InvokeFunction
      Principal: sns.amazonaws.com
      SourceArn: !Ref Topic

  Subscription:
    Type: AWS::SNS::Subscription
    Condition: HasTopic
    DependsOn: TopicMayInvoke
    Properties:
      TopicArn: !Ref Topic
      Protocol: lambda
      Endpoint: !GetAtt Function.Arn

Outputs:
  FunctionArn:
    Description: The ServiceToken of custom resources, and the RelayFunctionArn of registry types.
    Value: !GetAtt Function.Arn
    Export:
      Name: !Sub ${AWS::StackName}-FunctionArn
  TopicArn:
    Condition: HasTopic
    Description: The ServiceToken for templates that go through SNS.
    Value: !Ref Topic
    Export:
      Name: !Sub ${AWS::StackName}-TopicArn
  LogGroup:
    Description: Where the function logs.
    Value: !Ref Logs
