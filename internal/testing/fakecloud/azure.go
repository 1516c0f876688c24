package fakecloud

import (
	"encoding/base64"
	"net/http"
	"path"
	"slices"
	"strings"
)

// Subscription is the one that Env names. Any other works too.
const Subscription = "11111111-1111-1111-1111-111111111111"

const (
	tenant     = "22222222-2222-2222-2222-222222222222"
	caller     = "33333333-3333-3333-3333-333333333333"
	management = "https://management." + azureDomain
)

const azureEndpoints = `{
  "name": "Fake", "resourceManager": "https://management.DOMAIN/", "microsoftGraphResourceId": "https://graph.DOMAIN/",
  "authentication": {"loginEndpoint": "https://login.DOMAIN", "audiences": ["https://management.DOMAIN/"], "tenant": "common", "identityProvider": "AAD"},
  "suffixes": {"keyVaultDns": "vault.DOMAIN", "storage": "core.DOMAIN"}
}`

func (c *Cloud) azure(service string, r request) reply {
	account, plane, _ := strings.Cut(service, ".")
	switch {
	case service == "login":
		claims := base64.RawURLEncoding.EncodeToString(encode(Object{"tid": tenant, "oid": caller, "appid": caller}))
		return ok(Object{"access_token": "e30." + claims + ".unsigned", "token_type": "Bearer", "expires_in": 3600})
	case plane == "vault":
		return c.vault(account, r)
	case strings.HasSuffix(plane, ".core"):
		return c.storage(r)
	case service != "management":
		return c.unknown(r)
	case r.path == "/metadata/endpoints":
		return ok(parse(azureEndpoints, "DOMAIN", azureDomain))
	case strings.HasPrefix(r.path, "/operations/"):
		return azureStatus(c.poll(path.Base(r.path)))
	}
	return c.resourceManager(r)
}

func azureError(status int, code, message string) reply {
	return reply{status: status, body: Object{"error": Object{"code": code, "message": message}}}
}

func azureMissing(id string) reply {
	return azureError(http.StatusNotFound, "ResourceNotFound", "The resource '"+id+"' was not found.")
}

func azureStatus(op *operation) reply {
	answer := reply{status: http.StatusOK, body: Object{"status": "InProgress"}, header: map[string]string{"Retry-After": "1"}}
	if op.failed {
		answer.body = Object{"status": "Failed", "error": Object{"code": "InternalOperationError", "message": "The work failed."}}
	} else if op.done {
		answer.body = Object{"status": "Succeeded"}
	}
	return answer
}

// kindName is the last type in an ID, in lower case, as in "subnets".
func kindName(id string) string { return strings.ToLower(path.Base(path.Dir(id))) }

// parentOf is the resource or the resource group that an ID lies in.
func parentOf(id string) string {
	parent := path.Dir(path.Dir(id))
	if kindName(parent) == "providers" {
		return path.Dir(path.Dir(parent))
	}
	return parent
}

func (c *Cloud) resourceManager(r request) reply {
	if answer, special := c.azureSpecial(r); special {
		return answer
	}
	kind, known := azureKinds[kindName(r.path)]
	if !known {
		return c.unknown(r)
	}
	existing := c.get(r.path)
	switch {
	case r.Method == http.MethodGet && existing != nil:
		return ok(existing)
	case r.Method != http.MethodPut && existing == nil:
		return azureMissing(r.path)
	case c.working(r.path) != nil || c.working(parentOf(r.path)) != nil:
		return azureError(http.StatusConflict, "AnotherOperationInProgress", "Another operation on this or a dependent resource is in progress.")
	case r.Method == http.MethodDelete:
		c.remove(r.path)
		return ok(nil)
	case r.Method == http.MethodPatch:
		return ok(merge(existing, r.body))
	case kindName(parentOf(r.path)) != "subscriptions" && c.get(parentOf(r.path)) == nil:
		return azureError(http.StatusNotFound, "ParentResourceNotFound", "The parent of '"+r.path+"' was not found.")
	}
	object, op := c.putResource(r.path, kind, r.body)
	if kind.pace == atOnce {
		c.end(op)
		return reply{status: kind.created(), body: object}
	}
	return reply{kind.created(), object, map[string]string{"Azure-AsyncOperation": management + "/operations/" + op.id + "?api-version=1", "Retry-After": "1"}}
}

func (c *Cloud) putResource(id string, kind azureKind, body Object) (Object, *operation) {
	fill := func(template string) Object {
		return parse(template, "{id}", id, "{name}", path.Base(id), "{guid}", c.guid(), "{tenant}", tenant, "{domain}", azureDomain)
	}
	object := c.put(id, merge(fill(kind.begun), body))
	merge(object, Object{"id": id, "name": path.Base(id), "properties": Object{"provisioningState": "Creating"}})
	if kind.adjust != nil {
		kind.adjust(c, id, object)
	}
	return object, c.begin(id, kind.pace == slow, func(failed bool) {
		if failed {
			inside(object, "properties")["provisioningState"] = "Failed"
			return
		}
		inside(merge(object, fill(kind.finished)), "properties")["provisioningState"] = "Succeeded"
	})
}

// PutAzure makes a finished resource from the JSON that a PUT would carry.
func (c *Cloud) PutAzure(id, body string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	_, op := c.putResource(id, azureKinds[kindName(id)], parse(body))
	c.end(op)
}

// azureSpecial answers what is not a plain read or write of one resource.
func (c *Cloud) azureSpecial(r request) (reply, bool) {
	owner, last := path.Dir(r.path), strings.ToLower(path.Base(r.path))
	switch {
	case last == "roledefinitions":
		return ok(Object{"value": []Object{readerRole}}), true
	case last == readerRole["name"]:
		return ok(readerRole), true
	case kindName(r.path) == "roledefinitions":
		return ok(Object{"id": r.path, "properties": Object{"roleName": "Another"}}), true
	case last == "roleassignments" || last == "resourcegroups":
		return ok(Object{"value": c.list(r.path+"/*", nil)}), true
	case kindName(r.path) == "accesspolicies":
		vault := inside(c.get(parentOf(r.path)), "properties")
		had, _ := vault["accessPolicies"].([]any)
		added, _ := inside(r.body, "properties")["accessPolicies"].([]any)
		vault["accessPolicies"] = slices.Concat(had, added)
		return ok(r.body), true
	case last == "resources":
		return ok(Object{"value": c.list(owner+"/resourceGroups/*/providers/Microsoft.KeyVault/vaults/*", nil)}), true
	case r.Method == http.MethodGet && kindName(owner) == "providers":
		subscription := strings.Join(strings.Split(r.path, "/")[:3], "/")
		return ok(Object{"value": c.list(subscription+"/resourceGroups/*/providers/*/"+last+"/*", nil)}), true
	case last == "listkeys" && c.working(owner) != nil, last == "default" && c.working(parentOf(r.path)) != nil && kindName(parentOf(r.path)) == "storageaccounts":
		return azureError(http.StatusConflict, "StorageAccountIsNotProvisioned", "The account is not provisioned yet."), true
	case last == "instanceview" && c.working(owner) != nil:
		return ok(parse(`{"statuses": [{"code": "ProvisioningState/creating"}, {"code": "PowerState/starting"}]}`)), true
	case last == "default" && strings.HasSuffix(kindName(r.path), "services"):
		return ok(Object{"properties": Object{}}), true
	case azureViews[last] != "":
		return ok(parse(azureViews[last])), true
	}
	return reply{}, false
}
