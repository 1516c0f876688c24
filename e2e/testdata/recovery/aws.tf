locals {
  moments = { before = 1, after = 2 }
}

# cut: \.CreateKey .*cut-WHEN
resource "aws_kms_key" "cut" {
  for_each            = local.moments
  description         = "cut-${each.key}"
  enable_key_rotation = true
}

resource "aws_kms_key" "parent" {
  description = "parent"
}

# cut: \.CreateAlias .*cut-WHEN
resource "aws_kms_alias" "cut" {
  for_each      = local.moments
  name          = "alias/cut-${each.key}"
  target_key_id = aws_kms_key.parent.id
}

# cut: \.CreateLogGroup .*cut-WHEN
resource "aws_cloudwatch_log_group" "cut" {
  for_each          = local.moments
  name              = "cut-${each.key}"
  retention_in_days = 7
}

# cut: Action=CreateVpc&.*cut-WHEN
resource "aws_vpc" "cut" {
  for_each             = local.moments
  cidr_block           = "10.${each.value}.0.0/16"
  enable_dns_hostnames = true
  tags                 = { Name = "cut-${each.key}" }
}

# Another region than the provider's: by identity, by listing, and by a rule.

# cut: \.CreateLogGroup .*far-WHEN
resource "aws_cloudwatch_log_group" "far" {
  for_each = local.moments
  region   = "eu-west-1"
  name     = "far-${each.key}"
}

# cut: Action=CreateVpc&.*far-WHEN
resource "aws_vpc" "far" {
  for_each   = local.moments
  region     = "eu-west-1"
  cidr_block = "10.${each.value}.0.0/16"
  tags       = { Name = "far-${each.key}" }
}

# cut: Action=ImportKeyPair&.*far-WHEN
resource "aws_key_pair" "far" {
  for_each   = local.moments
  region     = "eu-west-1"
  key_name   = "far-${each.key}"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f"
}

# AWS gives the second network a main route table after the run has listed route
# tables. It is new and has the planned vpc_id, but no create of Belay's made it.

resource "aws_vpc" "first" {
  cidr_block = "10.8.0.0/16"
}

resource "aws_route_table" "first" {
  vpc_id = aws_vpc.first.id
}

resource "aws_vpc" "second" {
  cidr_block = "10.9.0.0/16"
  depends_on = [aws_route_table.first]
}

# cut: Action=CreateRouteTable&.*cut-WHEN
resource "aws_route_table" "cut" {
  for_each = local.moments
  vpc_id   = aws_vpc.second.id
  tags     = { Name = "cut-${each.key}" }
}

# The same goes for an instance's root disk.

data "aws_ami_ids" "all" {
  owners = ["amazon"]
}

resource "aws_ebs_volume" "first" {
  availability_zone = "us-east-1a"
  size              = 1
}

resource "aws_instance" "second" {
  ami               = data.aws_ami_ids.all.ids[0]
  instance_type     = "t3.micro"
  availability_zone = "us-east-1a"
  depends_on        = [aws_ebs_volume.first]
}

# cut: Action=CreateVolume&.*cut-WHEN
resource "aws_ebs_volume" "cut" {
  for_each          = local.moments
  availability_zone = "us-east-1a"
  size              = 1
  tags              = { Name = "cut-${each.key}" }
  depends_on        = [aws_instance.second]
}

# And for a rule that is written inside its group.

resource "aws_security_group" "first" {
  vpc_id = aws_vpc.first.id
}

resource "aws_vpc_security_group_egress_rule" "first" {
  security_group_id = aws_security_group.first.id
  ip_protocol       = "-1"
  cidr_ipv4         = "10.0.0.0/8"
}

resource "aws_security_group" "second" {
  vpc_id     = aws_vpc.first.id
  depends_on = [aws_vpc_security_group_egress_rule.first]
  egress {
    protocol    = "tcp"
    from_port   = 22
    to_port     = 22
    cidr_blocks = ["10.0.0.0/8"]
  }
  lifecycle {
    ignore_changes = [egress]
  }
}

# cut: Action=AuthorizeSecurityGroupEgress&.*cut-WHEN
resource "aws_vpc_security_group_egress_rule" "cut" {
  for_each          = local.moments
  security_group_id = aws_security_group.second.id
  description       = "cut-${each.key}"
  ip_protocol       = "tcp"
  from_port         = 8000 + each.value
  to_port           = 8000 + each.value
  cidr_ipv4         = "10.0.0.0/8"
}

# Another state meets these two, which only a listing finds.

resource "aws_security_group" "shared" {
  name = "shared"
}

resource "aws_secretsmanager_secret" "shared" {
  name = "shared"
}

# cut: Action=CreateDBParameterGroup&.*cut-WHEN
resource "aws_db_parameter_group" "cut" {
  for_each = local.moments
  name     = "cut-${each.key}"
  family   = "postgres16"
}

# cut: Action=CreateOptionGroup&.*cut-WHEN
resource "aws_db_option_group" "cut" {
  for_each             = local.moments
  name                 = "cut-${each.key}"
  engine_name          = "mysql"
  major_engine_version = "8.0"
}

# cut: Action=CreateNetworkAcl&.*cut-WHEN
resource "aws_network_acl" "cut" {
  for_each = local.moments
  vpc_id   = aws_vpc.first.id
  tags     = { Name = "cut-${each.key}" }
}
