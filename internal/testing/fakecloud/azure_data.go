package fakecloud

import (
	"fmt"
	"net/http"
	"strings"
)

// vault is Key Vault's own API. Each write of a secret or a key adds a version.
func (c *Cloud) vault(name string, r request) reply {
	parts := strings.Split(r.path, "/")
	switch {
	case r.path == "/":
		return ok(Object{})
	case r.Header.Get("Authorization") == "":
		challenge := fmt.Sprintf(`Bearer authorization="https://login.%s/%s", resource="https://vault.%[1]s"`, azureDomain, tenant)
		return reply{status: http.StatusUnauthorized, header: map[string]string{"WWW-Authenticate": challenge}}
	case parts[1] == "certificates" || strings.HasSuffix(r.path, "/rotationpolicy"):
		return azureError(http.StatusNotFound, "NotFound", "Nothing is set.")
	case len(parts) < 3 || parts[1] != "secrets" && parts[1] != "keys":
		return c.unknown(r)
	}
	item := name + ".vault." + azureDomain + "/" + parts[1] + "/" + parts[2]
	versions := c.list(item+"/*", nil)
	switch {
	case r.Method == http.MethodPut || r.Method == http.MethodPost:
		version := item + "/" + strings.ReplaceAll(c.guid(), "-", "")
		if parts[1] == "secrets" {
			return ok(c.put(version, merge(r.body, Object{"id": "https://" + version})))
		}
		key := Object{"kid": "https://" + version, "kty": r.body["kty"], "key_ops": r.body["key_ops"], "e": "AQAB", "n": strings.Repeat("wcHB", 85) + "wQ"}
		return ok(c.put(version, Object{"key": key, "attributes": r.body["attributes"], "tags": r.body["tags"]}))
	case len(versions) == 0:
		return azureError(http.StatusNotFound, "NotFound", "An item with the name "+parts[2]+" was not found in this key vault.")
	case r.Method == http.MethodGet:
		return ok(versions[len(versions)-1])
	}
	return c.unknown(r)
}

// storage is the Blob service, and the default settings of an account's other services.
func (c *Cloud) storage(r request) reply {
	at, part := r.Host+r.path, r.URL.Query().Get("comp")
	blob := c.get(at)
	switch {
	case r.path == "/" && r.Method == http.MethodGet:
		return reply{status: http.StatusOK, body: document("<StorageServiceProperties/>"), header: map[string]string{"Content-Type": "application/xml"}}
	case r.Method == http.MethodPut && part == "":
		c.put(at, Object{"content": string(r.raw), "type": r.Header.Get("X-Ms-Blob-Content-Type")})
		return reply{status: http.StatusCreated}
	case blob == nil:
		return reply{status: http.StatusNotFound, header: map[string]string{"X-Ms-Error-Code": "BlobNotFound"}}
	case r.Method == http.MethodHead:
		return reply{status: http.StatusOK, header: map[string]string{"X-Ms-Blob-Type": "BlockBlob", "Content-Type": text(blob, "type"), "X-Ms-Access-Tier": "Hot"}}
	case r.Method == http.MethodPut:
		return ok(nil)
	}
	return c.unknown(r)
}
