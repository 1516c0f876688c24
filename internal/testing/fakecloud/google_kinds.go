package fakecloud

import (
	"cmp"
	"path"
	"strings"
)

// googleKind is how one collection takes a new object, and what it adds to it.
type googleKind struct {
	pace pace
	// defaults yield to the request, and begun does not. finished or failed is added at the end.
	defaults, begun, finished, failed string
	// wrapper is the field of the request that holds the object, if one does.
	wrapper string
	// namedBy is the parameter or the field of the request that gives the short name, if that is not the object's name.
	namedBy string
	// uniqueBy is set where the cloud gives the name. No two objects of a parent share this field.
	uniqueBy string
	// listed is the field of a listing, if that is not the collection's name.
	listed string
	adjust func(c *Cloud, g googleCall, object Object)
}

func (k googleKind) listedAs(g googleCall) string { return cmp.Or(k.listed, path.Base(g.name)) }

func (k googleKind) unwrap(c *Cloud, g googleCall) (object Object, short string) {
	object = g.body
	if k.wrapper != "" {
		object = inside(g.body, k.wrapper)
	}
	switch {
	case k.uniqueBy != "" || k.namedBy == "cloud":
		return object, c.number()
	case k.namedBy == "accountId":
		return object, text(g.body, k.namedBy) + "@" + path.Base(path.Dir(g.name)) + ".iam.gserviceaccount.com"
	case k.namedBy == "upload":
		// An upload replaces what is there.
		short = g.URL.Query().Get("name")
		c.remove(g.at() + "/" + short)
		return Object{"name": short, "bucket": path.Base(path.Dir(g.name))}, short
	case k.namedBy != "":
		return object, g.URL.Query().Get(k.namedBy)
	}
	return object, text(object, "name")
}

// filter understands the few filters that the provider sends.
func (k googleKind) filter(g googleCall) func(Object) bool {
	query := g.URL.Query()
	switch filter := query.Get("filter"); {
	case query.Has("parent"):
		return having("parent", query.Get("parent"))
	case strings.HasPrefix(filter, "state:"):
		return having("state", strings.TrimPrefix(filter, "state:"))
	case strings.HasPrefix(filter, `(network="`):
		return having("network", strings.Split(filter, `"`)[1])
	}
	return nil
}

const (
	computed = `{"selfLink": "{link}", "id": "{number}", "creationTimestamp": "{now}"}`
	named    = `{"name": "{name}", "createTime": "{now}"}`
)

var address = googleKind{begun: computed, defaults: `{"addressType": "EXTERNAL", "labelFingerprint": "AA=="}`, finished: `{"address": "192.0.2.1"}`, pace: slow}

// googleKinds has the collections by service and name.
var googleKinds = map[string]googleKind{
	"compute/networks":          {begun: computed, adjust: addDefaultRoute},
	"compute/subnetworks":       {begun: computed, adjust: addPlace},
	"compute/routers":           {begun: computed, adjust: addPlace},
	"compute/routes":            {begun: computed, listed: "items"},
	"compute/firewalls":         {begun: computed, defaults: `{"direction": "INGRESS"}`},
	"compute/healthChecks":      {begun: computed},
	"compute/instanceTemplates": {begun: computed},
	"compute/disks":             {begun: computed, adjust: addPlace},
	"compute/addresses":         address,
	"compute/instances": {
		pace: slow, begun: computed, defaults: `{"status": "PROVISIONING", "tags": {}, "metadata": {}}`, adjust: addBootDisk,
		finished: `{"status": "RUNNING", "cpuPlatform": "Fake"}`, failed: `{"status": "TERMINATED"}`,
	},

	"container/clusters": {
		pace: slow, wrapper: "cluster", adjust: addDefaultPool, finished: `{"status": "RUNNING", "endpoint": "192.0.2.2"}`, failed: `{"status": "ERROR"}`,
		defaults: `{"status": "PROVISIONING", "selfLink": "{link}", "legacyAbac": {}, "networkConfig": {}, "masterAuth": {}, "shieldedNodes": {"enabled": true}}`,
	},
	"container/nodePools": {
		pace: slow, wrapper: "nodePool", defaults: `{"status": "PROVISIONING", "management": {}}`, finished: `{"status": "RUNNING"}`, failed: `{"status": "ERROR"}`,
	},

	"sqladmin/instances": {
		pace: slow, listed: "items", adjust: addRootUser, begun: `{"state": "PENDING_CREATE", "selfLink": "{link}", "settings": {"settingsVersion": "1"}}`,
		finished: `{"state": "RUNNABLE", "ipAddresses": [{"type": "PRIMARY", "ipAddress": "192.0.2.3"}]}`, failed: `{"state": "FAILED"}`,
	},
	"sqladmin/databases": {listed: "items"},
	"sqladmin/users":     {listed: "items"},

	"cloudresourcemanager/folders":   {uniqueBy: "displayName", begun: named, finished: `{"state": "ACTIVE"}`},
	"cloudresourcemanager/tagKeys":   {uniqueBy: "shortName", begun: named},
	"cloudresourcemanager/tagValues": {uniqueBy: "shortName", begun: named},

	"iam/serviceAccounts": {
		pace: atOnce, wrapper: "serviceAccount", namedBy: "accountId", listed: "accounts",
		begun: `{"name": "{name}", "email": "{short}", "uniqueId": "{number}", "projectId": "` + Project + `"}`,
	},
	"iam/keys":            {pace: atOnce, namedBy: "cloud", begun: `{"name": "{name}", "privateKeyData": "a2V5"}`},
	"cloudkms/keyRings":   {pace: atOnce, namedBy: "keyRingId", begun: named},
	"cloudkms/cryptoKeys": {pace: atOnce, namedBy: "cryptoKeyId", begun: named},
	"pubsub/topics":       {pace: atOnce},
	"storage/b":           {pace: atOnce, begun: `{"id": "{short}", "selfLink": "{link}", "projectNumber": "7", "timeCreated": "{now}"}`},
	"storage/o":           {pace: atOnce, namedBy: "upload", begun: `{"generation": "{number}", "md5Hash": "XUFAKrxLKna5cZ2REBfFkg=="}`},
}

// googleViews has the objects that exist under any name, by service and collection.
var googleViews = map[string]string{
	"cloudresourcemanager/projects": `{"projectId": "{short}", "projectNumber": "7", "lifecycleState": "ACTIVE"}`,
	"compute/projects":              `{"name": "` + Project + `"}`,
	"compute/zones":                 `{"name": "{short}", "selfLink": "{link}"}`,
	"compute/images":                `{"name": "{short}", "selfLink": "{link}"}`,
}

// addPlace gives an object the URL of its region or its zone.
func addPlace(_ *Cloud, g googleCall, object Object) {
	place := path.Dir(g.name)
	object[strings.TrimSuffix(path.Base(path.Dir(place)), "s")] = g.link(place)
}

func addDefaultRoute(c *Cloud, g googleCall, network Object) {
	name := "default-route-" + text(network, "name")
	c.put(path.Join(path.Dir(g.at()), "routes", name), Object{"name": name, "network": network["selfLink"], "destRange": "0.0.0.0/0"})
}

func addBootDisk(c *Cloud, g googleCall, instance Object) {
	addPlace(c, g, instance)
	name := path.Join(path.Dir(g.name), "disks", text(instance, "name"))
	for _, disk := range items(instance, "disks") {
		c.put(g.service+"/"+name, Object{"name": instance["name"], "sizeGb": "10", "type": "pd-standard", "sourceImage": inside(disk, "initializeParams")["sourceImage"]})
		disk["source"] = g.link(name)
		delete(disk, "initializeParams")
	}
}

func addDefaultPool(c *Cloud, g googleCall, cluster Object) {
	cluster["location"] = path.Base(path.Dir(g.name))
	merge(inside(cluster, "networkConfig"), Object{"network": cluster["network"]})
	c.put(path.Join(g.at(), text(cluster, "name"), "nodePools", "default-pool"), Object{"name": "default-pool", "status": "RUNNING"})
}

// addRootUser does what Cloud SQL does for MySQL: anyone who reaches the instance can sign in with no password.
func addRootUser(c *Cloud, g googleCall, instance Object) {
	if strings.HasPrefix(text(instance, "databaseVersion"), "MYSQL") {
		c.put(path.Join(g.at(), text(instance, "name"), "users", "root"), Object{"name": "root", "host": "%"})
	}
}
