AWSTemplateFormatVersion: "2010-09-09"
Description: A repository that Snyk scans, with tags and pull request checks

Parameters:
  Repository:
    Type: String
    Description: The repository, as owner/name
    Default: acme/payments
    AllowedPattern: "[^/]+/[^/]+"
  Team:
    Type: String
    Description: The team that owns the repository
    Default: payments

Resources:
  Scan:
    Type: Outboard::Snyk::CodeRepositoryTarget
    Properties:
      IntegrationType: github-enterprise
      Repository: !Ref Repository
      Branches: [main]
      ProjectTags:
        - Key: team
          Value: !Ref Team
      BusinessCriticality: [high]
      TestFrequency: weekly
      PullRequests:
        Checks: true
        FailOnlyOnHighSeverity: true

Outputs:
  TargetId:
    Description: Snyk's id of the target
    Value: !GetAtt Scan.TargetId
