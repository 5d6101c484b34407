AWSTemplateFormatVersion: "2010-09-09"
Description: What `make test-live` deploys to Gremlin. The scenario is saved and never run

Parameters:
  Stage: {Type: String, AllowedValues: [first, second]}
  Name: {Type: String}

Conditions:
  First: !Equals [!Ref Stage, first]

Resources:
  Scenario:
    Type: Outboard::Gremlin::Scenario
    Properties:
      Name: !Ref Name
      Hypothesis: !Ref Stage
      Steps:
        - Attack:
            Type: cpu
            LengthSeconds: !If [First, 60, 120]
            Target: {Type: Host, Tags: [{Key: service, Value: !Ref Name}], Count: 1}
        - DelaySeconds: 5
        - StatusCheck: {Url: "https://example.com/health", Method: GET, OkStatusCodes: [200-299], MaxLatencyMilliseconds: 500}
