package fakecloud

import (
	"cmp"
	"net/http"
	"path"
)

// pace is how long a create takes in the real cloud.
type pace int

const (
	// quick work is an operation of a few seconds.
	quick pace = iota
	slow
	atOnce
)

// azureKind is what one type of resource adds to the body of its PUT.
type azureKind struct {
	pace pace
	// begun holds defaults and the values that show at once, and finished those that show at the end.
	begun, finished string
	// status answers the PUT, if that is not 201.
	status int
	adjust func(c *Cloud, id string, object Object)
}

func (k azureKind) created() int { return cmp.Or(k.status, http.StatusCreated) }

// azureKinds has the types by the last part of their names, in lower case.
var azureKinds = map[string]azureKind{
	"resourcegroups":  {pace: atOnce},
	"roleassignments": {pace: atOnce, adjust: scopeAssignment},
	"userassignedidentities": {
		pace: atOnce, begun: `{"properties": {"clientId": "{guid}", "principalId": "{guid}", "tenantId": "{tenant}"}}`,
	},
	"workspaces": {pace: slow, begun: `{"properties": {"customerId": "{guid}"}}`},
	"solutions":  {},

	"virtualnetworks":       {begun: `{"properties": {"resourceGuid": "{guid}"}}`},
	"subnets":               {},
	"networksecuritygroups": {},
	"routetables":           {},
	"ddosprotectionplans":   {},
	"loadbalancers":         {},
	"publicipaddresses":     {pace: slow, finished: `{"properties": {"ipAddress": "192.0.2.1"}}`},
	"networkinterfaces":     {adjust: addressInterface},
	"applicationgateways":   {pace: slow},
	"dnszones":              {pace: atOnce, adjust: addAuthority, begun: `{"properties": {"nameServers": ["ns1.{domain}."]}}`},
	"privatednszones":       {pace: slow, adjust: addAuthority},
	"virtualnetworklinks":   {pace: slow},
	"soa":                   {pace: atOnce},

	"disks":              {status: http.StatusAccepted},
	"diskencryptionsets": {status: http.StatusAccepted, begun: `{"identity": {"principalId": "{guid}", "tenantId": "{tenant}"}}`},
	"virtualmachines":    {pace: slow, adjust: trimMachine, begun: `{"properties": {"vmId": "{guid}"}}`},
	"extensions":         {pace: slow},
	"managedclusters": {pace: slow, begun: `{
	  "identity": {"principalId": "{guid}", "tenantId": "{tenant}"},
	  "properties": {"fqdn": "{name}.aks.{domain}", "nodeResourceGroup": "nodes-{name}", "currentKubernetesVersion": "1.33.0"}}`},
	"maintenanceconfigurations": {pace: atOnce, status: http.StatusOK},

	"vaults":        {status: http.StatusOK, begun: `{"properties": {"vaultUri": "https://{name}.vault.{domain}/"}}`},
	"deletedvaults": {},
	"storageaccounts": {pace: slow, status: http.StatusAccepted, begun: `{"properties": {"primaryEndpoints": {
	  "blob": "https://{name}.blob.core.{domain}/", "queue": "https://{name}.queue.core.{domain}/",
	  "table": "https://{name}.table.core.{domain}/", "file": "https://{name}.file.core.{domain}/"}}}`},
}

// azureViews has what is read from below a resource, by the last part of the path.
var azureViews = map[string]string{
	"listkeys":                  `{"keys": [{"keyName": "key1", "value": "a2V5MQ==", "permissions": "Full"}, {"keyName": "key2", "value": "a2V5Mg==", "permissions": "Full"}]}`,
	"sharedkeys":                `{"primarySharedKey": "a2V5MQ==", "secondarySharedKey": "a2V5Mg=="}`,
	"instanceview":              `{"statuses": [{"code": "ProvisioningState/succeeded"}, {"code": "PowerState/running"}]}`,
	"listclusterusercredential": `{"kubeconfigs": []}`,
}

var readerRole = parse(`{
  "id": "/subscriptions/SUBSCRIPTION/providers/Microsoft.Authorization/roleDefinitions/ROLE", "name": "ROLE", "properties": {"roleName": "Reader"}
}`, "SUBSCRIPTION", Subscription, "ROLE", "acdd72a7-3385-48ef-bd42-f606fba81ae7")

func scopeAssignment(_ *Cloud, id string, object Object) {
	merge(inside(object, "properties"), Object{"scope": parentOf(id), "principalType": "ServicePrincipal"})
}

func addressInterface(_ *Cloud, _ string, object Object) {
	for _, configuration := range items(inside(object, "properties"), "ipConfigurations") {
		merge(inside(configuration, "properties"), Object{"privateIPAddress": "10.0.0.4", "primary": true})
	}
}

func addAuthority(c *Cloud, id string, _ Object) {
	const record = `{"email": "hostmaster.example", "host": "ns1.example", "expireTime": 1, "minimumTTL": 1, "refreshTime": 1, "retryTime": 1, "serialNumber": 1}`
	if at := path.Join(id, "SOA", "@"); c.get(at) == nil {
		c.put(at, parse(`{"properties": {"TTL": 3600, "SOARecord": `+record+`}}`))
	}
}

func trimMachine(_ *Cloud, _ string, object Object) {
	delete(inside(object, "properties", "osProfile"), "adminPassword")
	if len(inside(object, "properties", "additionalCapabilities")) == 0 {
		delete(inside(object, "properties"), "additionalCapabilities")
	}
}
