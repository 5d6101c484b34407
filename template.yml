AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: >-
  Runs bin/bootstrap under `sam local start-lambda`, for `cfn test` and `cfn invoke` with Docker.
  Nothing here is deployed.

Resources:
  TypeFunction:
    Type: AWS::Serverless::Function
    Properties:
      Handler: bootstrap
      Runtime: provided.al2023
      CodeUri: bin/
      MemorySize: 256
      Timeout: 60
