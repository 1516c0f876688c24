# Common types of azurerm. Each instance's name, or its parent's, has the moment at which its create is cut.
# The test makes the parents, so that all creates start at once.
variable "moments" { type = set(string) }

# Whether to include the types whose provider sleeps for minutes in a create.
variable "slow" { default = false }

locals {
  given     = "/subscriptions/11111111-1111-1111-1111-111111111111/resourceGroups/given"
  network   = "${local.given}/providers/Microsoft.Network"
  compute   = "${local.given}/providers/Microsoft.Compute"
  vault     = "${local.given}/providers/Microsoft.KeyVault/vaults"
  tenant    = "22222222-2222-2222-2222-222222222222"
  principal = "44444444-4444-4444-4444-444444444444"
}

resource "azurerm_resource_group" "x" {
  for_each = var.moments
  name     = "x-${each.key}"
  location = "westeurope"
  tags     = { team = "a" }
}

resource "azurerm_virtual_network" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_user_assigned_identity" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
}

resource "azurerm_log_analytics_workspace" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
  sku                 = "PerGB2018"
  retention_in_days   = 30
}

resource "azurerm_subnet" "x" {
  for_each             = var.moments
  name                 = "x-${each.key}"
  resource_group_name  = "given"
  virtual_network_name = "given-${each.key}"
  address_prefixes     = ["10.0.1.0/24"]
}

resource "azurerm_public_ip" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
  allocation_method   = "Static"
}

# The principal has another role there already.
resource "azurerm_role_assignment" "x" {
  for_each             = var.moments
  scope                = "${local.network}/virtualNetworks/scope-${each.key}"
  principal_id         = local.principal
  role_definition_name = "Reader"
}

resource "azurerm_key_vault_key" "x" {
  for_each     = var.moments
  name         = "x-${each.key}"
  key_vault_id = "${local.vault}/given"
  key_type     = "RSA"
  key_size     = 2048
  key_opts     = ["sign"]
}

resource "azurerm_storage_account" "x" {
  for_each                 = var.moments
  name                     = "x${each.key}"
  resource_group_name      = "given"
  location                 = "westeurope"
  account_tier             = "Standard"
  account_replication_type = "LRS"
}

resource "azurerm_network_interface" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
  ip_configuration {
    name                          = "main"
    subnet_id                     = "${local.network}/virtualNetworks/nic-${each.key}/subnets/nic-${each.key}"
    private_ip_address_allocation = "Dynamic"
  }
}

resource "azurerm_network_security_group" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
}

resource "azurerm_key_vault_secret" "x" {
  for_each     = var.moments
  name         = "x-${each.key}"
  key_vault_id = "${local.vault}/given"
  value        = "made-up"
}

resource "azurerm_key_vault_secret" "write_only" {
  for_each         = var.moments
  name             = "write-only-${each.key}"
  key_vault_id     = "${local.vault}/given"
  value_wo         = "made-up-too"
  value_wo_version = 1
}

resource "azurerm_key_vault" "x" {
  for_each            = var.slow ? var.moments : []
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
  tenant_id           = local.tenant
  sku_name            = "standard"
}

resource "azurerm_key_vault_access_policy" "x" {
  for_each           = var.moments
  key_vault_id       = "${local.vault}/given-${each.key}"
  tenant_id          = local.tenant
  object_id          = local.principal
  secret_permissions = ["Get"]
}

resource "azurerm_network_interface_security_group_association" "x" {
  for_each                  = var.moments
  network_interface_id      = "${local.network}/networkInterfaces/given-${each.key}"
  network_security_group_id = "${local.network}/networkSecurityGroups/given-${each.key}"
}

resource "azurerm_private_dns_zone" "x" {
  for_each            = var.moments
  name                = "${each.key}.example"
  resource_group_name = "given"
}

resource "azurerm_virtual_machine_extension" "x" {
  for_each             = var.moments
  name                 = "x-${each.key}"
  virtual_machine_id   = "${local.compute}/virtualMachines/extended-${each.key}"
  publisher            = "Microsoft.Azure.Extensions"
  type                 = "CustomScript"
  type_handler_version = "2.0"
  protected_settings   = jsonencode({ commandToExecute = "true" })
}

resource "azurerm_application_gateway" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
  sku {
    name     = "Standard_v2"
    tier     = "Standard_v2"
    capacity = 1
  }
  gateway_ip_configuration {
    name      = "gateway"
    subnet_id = "${local.network}/virtualNetworks/given/subnets/gateway"
  }
  frontend_port {
    name = "http"
    port = 80
  }
  frontend_ip_configuration {
    name                 = "public"
    public_ip_address_id = "${local.network}/publicIPAddresses/given"
  }
  backend_address_pool { name = "pool" }
  backend_http_settings {
    name                  = "http"
    cookie_based_affinity = "Disabled"
    port                  = 80
    protocol              = "Http"
  }
  http_listener {
    name                           = "http"
    frontend_ip_configuration_name = "public"
    frontend_port_name             = "http"
    protocol                       = "Http"
  }
  request_routing_rule {
    name                       = "all"
    priority                   = 1
    rule_type                  = "Basic"
    http_listener_name         = "http"
    backend_address_pool_name  = "pool"
    backend_http_settings_name = "http"
  }
}

resource "azurerm_disk_encryption_set" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
  key_vault_key_id    = "https://given.vault.azure.localhost/keys/given/0123456789abcdef0123456789abcdef"
  identity { type = "SystemAssigned" }
}

resource "azurerm_managed_disk" "x" {
  for_each             = var.moments
  name                 = "x-${each.key}"
  resource_group_name  = "given"
  location             = "westeurope"
  storage_account_type = "Standard_LRS"
  create_option        = "Empty"
  disk_size_gb         = 1
}

resource "azurerm_log_analytics_solution" "x" {
  for_each              = var.moments
  solution_name         = "Containers"
  resource_group_name   = "given"
  location              = "westeurope"
  workspace_name        = "given-${each.key}"
  workspace_resource_id = "${local.given}/providers/Microsoft.OperationalInsights/workspaces/given-${each.key}"
  plan {
    publisher = "Microsoft"
    product   = "OMSGallery/Containers"
  }
}

resource "azurerm_network_ddos_protection_plan" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
}

resource "azurerm_storage_blob" "x" {
  for_each               = var.moments
  name                   = "x-${each.key}"
  storage_account_name   = "given"
  storage_container_name = "given"
  type                   = "Block"
  source_content         = "hello"
}

resource "azurerm_dns_zone" "x" {
  for_each            = var.moments
  name                = "${each.key}.example"
  resource_group_name = "given"
}

resource "azurerm_virtual_machine_data_disk_attachment" "x" {
  for_each           = var.moments
  virtual_machine_id = "${local.compute}/virtualMachines/given-${each.key}"
  managed_disk_id    = "${local.compute}/disks/given-${each.key}"
  lun                = 1
  caching            = "None"
}

resource "azurerm_linux_virtual_machine" "x" {
  for_each                        = var.moments
  name                            = "linux-${each.key}"
  resource_group_name             = "given"
  location                        = "westeurope"
  size                            = "Standard_B1s"
  admin_username                  = "operator"
  admin_password                  = "Made-up-1234"
  network_interface_ids           = ["${local.network}/networkInterfaces/given"]
  custom_data                     = base64encode("hello")
  disable_password_authentication = false
  os_disk {
    caching              = "None"
    storage_account_type = "Standard_LRS"
  }
  source_image_reference {
    publisher = "example"
    offer     = "example"
    sku       = "example"
    version   = "latest"
  }
}

resource "azurerm_windows_virtual_machine" "x" {
  for_each              = var.moments
  name                  = "windows-${each.key}"
  resource_group_name   = "given"
  location              = "westeurope"
  size                  = "Standard_B1s"
  admin_username        = "operator"
  admin_password        = "Made-up-1234"
  network_interface_ids = ["${local.network}/networkInterfaces/given"]

  os_disk {
    caching              = "None"
    storage_account_type = "Standard_LRS"
  }
  source_image_reference {
    publisher = "example"
    offer     = "example"
    sku       = "example"
    version   = "latest"
  }
}

# It has no rule and no identity, and stands for the types that their data source finds.
resource "azurerm_lb" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
}

resource "azurerm_route_table" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
}

resource "azurerm_kubernetes_cluster" "x" {
  for_each            = var.moments
  name                = "x-${each.key}"
  resource_group_name = "given"
  location            = "westeurope"
  dns_prefix          = "x"
  identity { type = "SystemAssigned" }
  default_node_pool {
    name       = "default"
    vm_size    = "Standard_B2s"
    node_count = 1
  }
}

resource "azurerm_private_dns_zone_virtual_network_link" "x" {
  for_each              = var.moments
  name                  = "x-${each.key}"
  resource_group_name   = "given"
  private_dns_zone_name = "given.example"
  virtual_network_id    = "${local.network}/virtualNetworks/given"
}
