AWSTemplateFormatVersion: "2010-09-09"
Description: What `make test-live` deploys to Opsgenie. It invites and alerts nobody, and takes one seat while it runs

Parameters:
  Stage: {Type: String, AllowedValues: [first, second]}
  Name: {Type: String}

Resources:
  User:
    Type: Outboard::Opsgenie::User
    Properties: {Username: !Sub "${Name}@example.com", FullName: !Ref Stage, Role: User, InvitationDisabled: true}
  Team:
    Type: Outboard::Opsgenie::Team
    Properties: {Name: !Ref Name, Description: !Ref Stage, Members: [{UserId: !GetAtt User.UserId, Role: admin}]}
  Alarms:
    Type: Outboard::Opsgenie::Integration
    Properties: {Name: !Sub "${Name}-${Stage}", IntegrationType: API, OwnerTeamId: !GetAtt Team.TeamId, Enabled: false}
