# An import looks in the provider's own region unless its ID names another.
scope "aws" {
  id = try("${id}@${self.region}", id)
}

lookup "aws_key_pair" {
  id = self.key_name
}

lookup "aws_ecs_cluster" {
  id = self.name
}

lookup "aws_db_instance" {
  id = self.identifier
}

lookup "aws_security_group_rule" {
  id = join("_", [
    for part in flatten([
      self.security_group_id, self.type, self.protocol == "-1" ? "all" : self.protocol, self.from_port, self.to_port,
      [for sources in [self.cidr_blocks, self.ipv6_cidr_blocks, self.prefix_list_ids] : sources if sources != null],
      self.source_security_group_id, self.self == true ? "self" : null,
    ]) : part if part != null
  ])
}

# Names can repeat. Then one() fails, and the lookup gives no answer.
lookup "aws_cognito_user_pool_client" {
  data      = "aws_cognito_user_pool_clients"
  arguments = { user_pool_id = self.user_pool_id }
  id = data.client_ids == null ? null : one([
    for i, id in data.client_ids : "${self.user_pool_id}/${id}" if data.client_names[i] == self.name
  ])
  # A client need not have a secret, and a read returns one that it has.
  unfinished = false
}

# One listing shows public zones or private ones.
lookup "aws_route53_zone" {
  list = { private_zone = length(self.vpc) > 0 }
}

# Each version or alias of a function has permissions of its own.
lookup "aws_lambda_permission" {
  list = { function_name = self.function_name, qualifier = self.qualifier }
}

# A listing also shows what AWS makes along with other objects: a network's main
# route table, an instance's disks, and the rules inside a security group.
lookup "aws_route_table" {
  data      = "aws_route_tables"
  arguments = { vpc_id = self.vpc_id, filter = [{ name = "association.main", values = ["true"] }] }
  foreign   = data.ids == null ? false : contains(data.ids, found.id)
}

lookup "aws_ebs_volume" {
  data      = "aws_ebs_volumes"
  arguments = { filter = [{ name = "attachment.status", values = ["attaching", "attached"] }] }
  foreign   = data.ids == null ? false : contains(data.ids, found.id)
}

# These can all be changed in place, but the one call of a create sets them.
lookup "aws_vpc_security_group_ingress_rule" {
  also = ["aws_vpc_security_group_egress_rule"]
  foreign = anytrue([
    for name in concat(
      ["cidr_ipv4", "cidr_ipv6", "prefix_list_id", "referenced_security_group_id"],
      contains(["tcp", "udp"], self.ip_protocol) ? ["ip_protocol", "from_port", "to_port"] : [],
    ) : found[name] != self[name]
  ]) || contains(["-1", "all"], self.ip_protocol) != contains(["-1", "all"], found.ip_protocol)
}

# A bucket has these settings from the start.
lookup "aws_s3_bucket_versioning" {
  also       = ["aws_s3_bucket_public_access_block", "aws_s3_bucket_server_side_encryption_configuration"]
  overwrites = true
}
