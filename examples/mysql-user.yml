AWSTemplateFormatVersion: "2010-09-09"
Description: A MySQL or MariaDB user who must log in over TLS

Parameters:
  Server:
    Type: String
    Description: A server of the configuration, or the ARN of its secret
    Default: main

Resources:
  User:
    Type: Outboard::MySQL::User
    Properties:
      Server: !Ref Server
      Name: shop_app
      Password: "{{resolve:secretsmanager:shop/app:SecretString:password}}"
      RequireTls: true
      MaxConnections: 20

Outputs:
  UserName:
    Value: !GetAtt User.UserName
