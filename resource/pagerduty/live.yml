AWSTemplateFormatVersion: "2010-09-09"
Description: What `make test-live` deploys to PagerDuty. It pages nobody, and takes one seat while it runs

Parameters:
  Stage: {Type: String, AllowedValues: [first, second]}
  Name: {Type: String}

Resources:
  Team:
    Type: Outboard::PagerDuty::Team
    Properties: {Name: !Ref Name, Description: !Ref Stage}
  User:
    Type: Outboard::PagerDuty::User
    Properties: {Name: !Ref Name, Email: !Sub "${Name}@example.com", JobTitle: !Ref Stage}
  Member:
    Type: Outboard::PagerDuty::TeamMembership
    Properties: {TeamId: !GetAtt Team.TeamId, UserId: !GetAtt User.UserId}
  Rota:
    Type: Outboard::PagerDuty::Schedule
    Properties:
      Name: !Ref Name
      TimeZone: Europe/Lisbon
      Layers:
        - {Name: base, RotationVirtualStart: "2026-03-02T09:00:00Z", RotationTurnLengthSeconds: 604800, Users: [!GetAtt User.UserId]}
        - {Name: !Ref Stage, RotationVirtualStart: "2026-03-02T09:00:00Z", RotationTurnLengthSeconds: 86400, Users: [!GetAtt User.UserId]}
  Policy:
    Type: Outboard::PagerDuty::EscalationPolicy
    DependsOn: Member
    Properties:
      Name: !Ref Name
      Description: !Ref Stage
      Teams: [!GetAtt Team.TeamId]
      Rules: [{DelayInMinutes: 10, Schedules: [!GetAtt Rota.ScheduleId]}]
  Service:
    Type: Outboard::PagerDuty::Service
    Properties: {Name: !Ref Name, Description: !Ref Stage, EscalationPolicyId: !GetAtt Policy.EscalationPolicyId}
  Alarms:
    Type: Outboard::PagerDuty::Integration
    Properties: {ServiceId: !GetAtt Service.ServiceId, Name: !Ref Stage, VendorId: PZQ6AUS}
