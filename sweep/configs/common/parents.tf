# What the measured objects stand on.

provider "aws" {
  s3_use_path_style = true
}

locals {
  trust = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }]
  })
}

resource "aws_iam_role" "parent" {
  name               = "parent"
  assume_role_policy = local.trust
}

resource "aws_iam_policy" "parent" {
  name   = "parent"
  policy = local.policy
}

resource "aws_iam_user" "parent" {
  name = "parent"
}

resource "aws_s3_bucket" "parent" {
  bucket = "parent"
}

# What an object is like depends on whether its bucket's settings came first.
resource "aws_s3_bucket" "objects" {
  bucket = "objects"
}

resource "aws_vpc" "parent" {
  cidr_block = "10.0.0.0/16"
}

resource "aws_subnet" "parent" {
  count             = 2
  vpc_id            = aws_vpc.parent.id
  cidr_block        = "10.0.${count.index}.0/24"
  availability_zone = ["us-east-1a", "us-east-1b"][count.index]
}

resource "aws_internet_gateway" "parent" {
  vpc_id = aws_vpc.parent.id
}

resource "aws_route_table" "parent" {
  vpc_id = aws_vpc.parent.id
}

resource "aws_security_group" "parent" {
  count  = 2
  name   = "parent-${count.index}"
  vpc_id = aws_vpc.parent.id
}

resource "aws_eip" "parent" {
  domain = "vpc"
}

resource "aws_lb" "parent" {
  name    = "parent"
  subnets = aws_subnet.parent[*].id
}

resource "aws_cloudwatch_event_rule" "parent" {
  name                = "parent"
  schedule_expression = "rate(1 hour)"
}

resource "aws_lambda_function" "parent" {
  function_name = "parent"
  role          = aws_iam_role.parent.arn
  package_type  = "Image"
  image_uri     = "123456789012.dkr.ecr.us-east-1.amazonaws.com/app:1"
  image_config {
    command = ["app"]
  }
}

# The provider adds one permission at a time to a function.
resource "aws_lambda_function" "versioned" {
  function_name = "versioned"
  role          = aws_iam_role.parent.arn
  package_type  = "Image"
  publish       = true
  image_uri     = "123456789012.dkr.ecr.us-east-1.amazonaws.com/app:1"
  image_config {
    command = ["app"]
  }
}

resource "aws_kms_key" "parent" {
  description = "parent"
}

resource "aws_sns_topic" "parent" {
  name = "parent"
}

resource "aws_secretsmanager_secret" "parent" {
  name = "parent"
}

resource "aws_route53_zone" "parent" {
  name = "parent.example"
}

resource "aws_cognito_user_pool" "parent" {
  name = "parent"
}

resource "aws_vpc" "bare" {
  cidr_block = "10.2.0.0/16"
}
