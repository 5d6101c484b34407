AWSTemplateFormatVersion: "2010-09-09"
Description: Two Snyk targets, in the two custom resource forms

Parameters:
  ServiceToken:
    Type: String
    Description: The ARN of the Outboard function. A rehearsal on this machine needs none

Resources:
  # The type's name without its prefix and colons.
  Frontend:
    Type: Custom::SnykCodeRepositoryTarget
    Properties:
      ServiceToken: !Ref ServiceToken
      ServiceTimeout: 900
      IntegrationType: github-enterprise
      Repository: acme/frontend
      Branches: [main]

  # The generic type, which names ours in a property.
  Backend:
    Type: AWS::CloudFormation::CustomResource
    Properties:
      ServiceToken: !Ref ServiceToken
      ServiceTimeout: 900
      OutboardType: Outboard::Snyk::CodeRepositoryTarget
      IntegrationType: github-enterprise
      Repository: acme/backend
      Branches: [main]

Outputs:
  FrontendTargetId:
    Value: !GetAtt Frontend.TargetId
