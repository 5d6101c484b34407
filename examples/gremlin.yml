AWSTemplateFormatVersion: "2010-09-09"
Description: A Gremlin scenario that loads the CPU, slows the network and then checks the service's health

Parameters:
  Service:
    Type: String
    Description: The value of the tag "service" on the hosts to attack
    Default: checkout

Resources:
  # Saving a scenario never runs it.
  Scenario:
    Type: Outboard::Gremlin::Scenario
    Properties:
      Name: !Sub ${Service} under CPU load
      Hypothesis: The service stays healthy while half of its hosts are busy.
      Steps:
        - Attack:
            Type: cpu
            LengthSeconds: 120
            Arguments:
              - Flag: -c
                Value: "2"
            Target:
              Type: Host
              Tags:
                - Key: service
                  Value: !Ref Service
              Percent: 50
        - Attack:
            Type: latency
            LengthSeconds: 60
            Arguments:
              - Flag: -m
                Value: "200"
              # Gremlin's agent needs its API and DNS, or nobody can halt the attack.
              - Flag: -h
                Value: ^api.gremlin.com
              - Flag: -p
                Value: ^53
            Target:
              Type: Host
              Tags:
                - Key: service
                  Value: !Ref Service
              Count: 1
        - DelaySeconds: 30
        - StatusCheck:
            Url: !Sub https://${Service}.example.com/health
            Method: GET
            OkStatusCodes: [200-299]
            MaxLatencyMilliseconds: 500

Outputs:
  ScenarioId:
    Value: !GetAtt Scenario.ScenarioId
