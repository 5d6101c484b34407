AWSTemplateFormatVersion: "2010-09-09"
Description: What `make test-live` deploys to Snyk

Parameters:
  Stage: {Type: String, AllowedValues: [first, second]}
  Repository: {Type: String, Description: A repository that the organisation does not scan yet}
  IntegrationType: {Type: String, Default: github-enterprise}
  Branch: {Type: String, Default: main}

Conditions:
  First: !Equals [!Ref Stage, first]

Resources:
  Target:
    Type: Outboard::Snyk::CodeRepositoryTarget
    Properties:
      IntegrationType: !Ref IntegrationType
      Repository: !Ref Repository
      Branches: [!Ref Branch]
      ProjectTags: [{Key: stage, Value: !Ref Stage}]
      Lifecycle: !If [First, [sandbox], []]
      TestFrequency: !If [First, weekly, never]
      # Snyk is not to open pull requests in a real repository.
      PullRequests: {FixNewIssues: false, FixBacklog: false, Upgrades: false, Checks: !If [First, true, false]}
