# Common types of google. Each instance's name, or its parent's, has the moment at which its create is cut.
# Most leave their project, region and zone to the provider.
variable "moments" { type = set(string) }

locals {
  member = "user:someone@example.com"
}

resource "google_project_iam_member" "x" {
  for_each = var.moments
  project  = "member-${each.key}"
  role     = "roles/viewer"
  member   = local.member
}

resource "google_service_account" "x" {
  for_each     = var.moments
  account_id   = "robot-${each.key}"
  display_name = "Robot"
}

resource "google_compute_network" "x" {
  for_each                = var.moments
  name                    = "x-${each.key}"
  auto_create_subnetworks = false
}

resource "google_compute_network" "closed" {
  for_each                        = var.moments
  name                            = "closed-${each.key}"
  auto_create_subnetworks         = false
  delete_default_routes_on_create = true
}

resource "google_compute_subnetwork" "x" {
  for_each      = var.moments
  name          = "x-${each.key}"
  network       = "given"
  ip_cidr_range = "10.0.0.0/24"
}

resource "google_storage_bucket" "x" {
  for_each      = var.moments
  name          = "x-${each.key}"
  location      = "EU"
  labels        = { team = "a" }
  force_destroy = true
}

resource "google_compute_address" "x" {
  for_each = var.moments
  name     = "x-${each.key}"
  project  = "other-project"
  region   = "asia-east1"
  labels   = { team = "a" }
}

resource "google_folder_iam_member" "x" {
  for_each = var.moments
  folder   = "folders/${each.key}"
  role     = "roles/viewer"
  member   = local.member
}

resource "google_project_service" "x" {
  for_each = var.moments
  project  = "project-${each.key}"
  service  = "pubsub.googleapis.com"
}

resource "google_compute_firewall" "x" {
  for_each      = var.moments
  name          = "x-${each.key}"
  network       = "given"
  source_ranges = ["10.0.0.0/8"]
  allow { protocol = "icmp" }
}

resource "google_compute_global_address" "x" {
  for_each = var.moments
  name     = "x-${each.key}"
}

resource "google_project_iam_binding" "x" {
  for_each = var.moments
  project  = "binding-${each.key}"
  role     = "roles/viewer"
  members  = [local.member]
}

resource "google_storage_bucket_iam_member" "x" {
  for_each = var.moments
  bucket   = "given-${each.key}"
  role     = "roles/viewer"
  member   = local.member
  condition {
    title      = "for a while"
    expression = "true"
  }
}

resource "google_pubsub_topic" "x" {
  for_each = var.moments
  name     = "x-${each.key}"
  labels   = { team = "a" }
}

resource "google_tags_tag_key" "x" {
  for_each   = var.moments
  parent     = "projects/${each.key}"
  short_name = "x-${each.key}"
}

resource "google_organization_iam_member" "x" {
  for_each = var.moments
  org_id   = each.key
  role     = "roles/viewer"
  member   = local.member
}

resource "google_tags_tag_value" "x" {
  for_each   = var.moments
  parent     = "tagKeys/${each.key}"
  short_name = "x-${each.key}"
}

resource "google_compute_instance" "x" {
  for_each                = var.moments
  name                    = "x-${each.key}"
  machine_type            = "e2-micro"
  metadata_startup_script = "true"
  labels                  = { team = "a" }
  network_interface { network = "given" }
  boot_disk {
    initialize_params { image = "projects/given/global/images/given" }
  }
}

resource "google_compute_health_check" "x" {
  for_each = var.moments
  name     = "x-${each.key}"
  tcp_health_check { port = 80 }
}

resource "google_service_networking_connection" "x" {
  for_each                = var.moments
  network                 = "projects/fake-project/global/networks/given-${each.key}"
  service                 = "servicenetworking.googleapis.com"
  reserved_peering_ranges = ["given"]
}

resource "google_kms_crypto_key" "x" {
  for_each = var.moments
  name     = "x-${each.key}"
  key_ring = "projects/fake-project/locations/global/keyRings/given"
}

resource "google_kms_key_ring" "x" {
  for_each = var.moments
  name     = "x-${each.key}"
  location = "global"
}

resource "google_folder" "x" {
  for_each     = var.moments
  parent       = "organizations/7"
  display_name = "x-${each.key}"
}

resource "google_compute_route" "x" {
  for_each    = var.moments
  name        = "x-${each.key}"
  network     = "given-${each.key}"
  dest_range  = "10.1.0.0/16"
  next_hop_ip = "10.0.0.2"
}

resource "google_service_account_iam_member" "x" {
  for_each           = var.moments
  service_account_id = "projects/fake-project/serviceAccounts/given-${each.key}@fake-project.iam.gserviceaccount.com"
  role               = "roles/viewer"
  member             = local.member
}

resource "google_container_cluster" "x" {
  for_each                 = var.moments
  name                     = "x-${each.key}"
  initial_node_count       = 1
  remove_default_node_pool = true
  deletion_protection      = false
}

resource "google_compute_instance_template" "x" {
  for_each     = var.moments
  name         = "x-${each.key}"
  machine_type = "e2-micro"
  network_interface { network = "given" }
  disk { source_image = "projects/given/global/images/given" }
}

resource "google_storage_bucket_object" "x" {
  for_each = var.moments
  name     = "x-${each.key}"
  bucket   = "given"
  content  = "hello"
}

resource "google_compute_router" "x" {
  for_each = var.moments
  name     = "x-${each.key}"
  network  = "given"
}

resource "google_container_node_pool" "x" {
  for_each           = var.moments
  name               = "x-${each.key}"
  cluster            = "projects/fake-project/locations/europe-west1/clusters/given-${each.key}"
  initial_node_count = 1
}

resource "google_sql_database_instance" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  database_version    = "POSTGRES_17"
  deletion_protection = false
  settings { tier = "db-f1-micro" }
}
