AWSTemplateFormatVersion: "2010-09-09"
Description: A Service Catalog portfolio that offers new-service.yml as a product

Parameters:
  ProductUrl:
    Type: String
    Description: The https address of new-service.yml in an S3 bucket
    AllowedPattern: https://.+
  DeveloperRoleArn:
    Type: String
    Description: The IAM role whose users may launch the product
  ConfigurationSecretArns:
    Type: CommaDelimitedList
    Description: The secrets that the Type Configurations refer to, which the stack's role resolves

Resources:
  Portfolio:
    Type: AWS::ServiceCatalog::Portfolio
    Properties:
      DisplayName: Platform
      ProviderName: Platform team
      Description: What a team needs to start a service

  Product:
    Type: AWS::ServiceCatalog::CloudFormationProduct
    Properties:
      Name: New service
      Owner: Platform team
      Description: A Snyk target, and a database with a user and a generated password
      ProvisioningArtifactParameters:
        - Name: v1
          Info:
            LoadTemplateFromURL: !Ref ProductUrl

  ProductInPortfolio:
    Type: AWS::ServiceCatalog::PortfolioProductAssociation
    Properties:
      PortfolioId: !Ref Portfolio
      ProductId: !Ref Product

  Developers:
    Type: AWS::ServiceCatalog::PortfolioPrincipalAssociation
    Properties:
      PortfolioId: !Ref Portfolio
      PrincipalARN: !Ref DeveloperRoleArn
      PrincipalType: IAM

  # Stacks run with this role, so developers need no access to the vendors' credentials.
  LaunchRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: {Service: servicecatalog.amazonaws.com}
            Action: sts:AssumeRole
      Policies:
        - PolicyName: launch
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: Stacks
                Effect: Allow
                Action:
                  - cloudformation:CreateStack
                  - cloudformation:DeleteStack
                  - cloudformation:DescribeStackEvents
                  - cloudformation:DescribeStacks
                  - cloudformation:SetStackPolicy
                  - cloudformation:UpdateStack
                Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/SC-*
              - Sid: ActionsWithoutAResource
                Effect: Allow
                Action:
                  - cloudformation:GetTemplateSummary
                  - cloudformation:ValidateTemplate
                  - secretsmanager:GetRandomPassword
                Resource: "*"
              - Sid: ProductTemplate
                Effect: Allow
                Action: s3:GetObject
                Resource: "*"
                Condition:
                  StringEquals:
                    s3:ExistingObjectTag/servicecatalog:provisioning: "true"
              # CloudFormation names a secret after its logical id.
              - Sid: GeneratedPasswords
                Effect: Allow
                Action:
                  - secretsmanager:CreateSecret
                  - secretsmanager:DeleteSecret
                  - secretsmanager:DescribeSecret
                  - secretsmanager:GetSecretValue
                  - secretsmanager:TagResource
                  - secretsmanager:UntagResource
                  - secretsmanager:UpdateSecret
                Resource: !Sub arn:${AWS::Partition}:secretsmanager:${AWS::Region}:${AWS::AccountId}:secret:Password-*
              - Sid: TypeConfiguration
                Effect: Allow
                Action: secretsmanager:GetSecretValue
                Resource: !Ref ConfigurationSecretArns

  LaunchAsRole:
    Type: AWS::ServiceCatalog::LaunchRoleConstraint
    DependsOn: ProductInPortfolio
    Properties:
      PortfolioId: !Ref Portfolio
      ProductId: !Ref Product
      RoleArn: !GetAtt LaunchRole.Arn

Outputs:
  PortfolioId:
    Value: !Ref Portfolio
