package simulation

import (
	"fmt"
	"slices"
	"strings"
)

// kind is a resource type, after one of AWS's.
type kind struct {
	name string
	// parent is the kind of the object whose ID is in the argument parent_id.
	parent string
	args   []argument
	tags   tagging

	// unique says that the cloud keeps the name unique within the parent, and prefixed that the provider can make it from name_prefix.
	unique, prefixed bool
	// repeat is what a create does when its name is taken.
	repeat repeat
	// id gives the ID, which is also the import ID. The cloud makes one up where it is nil.
	id func(args values) string
	// identity is the one attribute of the type's identity, if it has one.
	identity string
	listed   bool

	// status is the attribute that shows work in progress. A slow kind may have none.
	status string
	slow   bool
	// vanishes says that an object that fails reads as gone.
	vanishes bool
	// dated has a creation time, open a default that the create removes, and secret a value that only the create returns.
	dated, open, secret bool
	// innate exists as soon as its parent does.
	innate bool

	// rule is the body of the lookup rule that a real type like this has built in.
	rule string
}

type tagging uint8

const (
	untagged tagging = iota
	taggedAtOnce
	taggedLater
)

type repeat uint8

const (
	refuses repeat = iota
	overwrites
	returnsExisting
)

// values are an object's arguments. One that is unset or false is left out.
type values map[string]string

type argument struct {
	name string
	// flag is a bool that is false by default. Any other argument is a string.
	flag     bool
	required bool
	forces   bool
	// later is set by a request of its own, after the one that makes the object.
	later bool
	// hidden cannot be read back.
	hidden bool
	// slow has an update wait, and stops has it stop the object first and start it afterwards.
	slow, stops bool
	// document comes back without its spaces, which the provider knows to make no difference.
	document bool
	// encodes is the argument under which an import returns this one, decoded.
	encodes string
}

const (
	nameArg   = "name"
	parentArg = "parent_id"
	waitArg   = "wait_for_completion"
)

var (
	aName        = argument{name: nameArg, forces: true}
	aParent      = argument{name: parentArg, required: true, forces: true}
	aDescription = argument{name: "description"}
)

func byName(args values) string   { return args[nameArg] }
func byParent(args values) string { return args[parentArg] }

var kinds = []*kind{
	{ // aws_vpc
		name: "network", tags: taggedAtOnce, identity: "id", listed: true,
		args: []argument{{name: "cidr", required: true, forces: true}, {name: "dns", flag: true, later: true}},
		rule: "tagged_at_once = true",
	},
	{ // aws_internet_gateway
		name: "gateway", parent: "network", tags: taggedAtOnce, identity: "id", listed: true,
		args: []argument{{name: parentArg, required: true, later: true}},
	},
	{ // aws_security_group
		name: "firewall", parent: "network", tags: taggedAtOnce, unique: true, prefixed: true, identity: "id", listed: true, open: true,
		args: []argument{aName, aParent, {name: "description", forces: true}},
		rule: "unfinished = found.open",
	},
	{ // aws_instance
		name: "server", parent: "network", tags: taggedAtOnce, identity: "id", listed: true, status: "instance_state", slow: true, vanishes: true,
		args: []argument{
			{name: parentArg, forces: true}, {name: "image", required: true, forces: true}, {name: "size", required: true, slow: true, stops: true},
			{name: "script", forces: true}, {name: "script_base64", forces: true, encodes: "script"}, {name: "monitoring", flag: true, later: true},
			{name: "template", forces: true, hidden: true},
		},
		rule: "tagged_at_once = true",
	},
	{ // aws_db_instance
		name: "database", tags: taggedAtOnce, unique: true, prefixed: true, id: byName, status: "status", slow: true,
		args: []argument{
			aName, {name: "engine", required: true, forces: true}, {name: "size", required: true, slow: true},
			{name: "password", hidden: true}, {name: "authority", later: true, slow: true},
		},
		rule: "id = self.name\nholds_data = true\ntimeout = \"40m\"",
	},
	{ // aws_eks_cluster
		name: "cluster", tags: taggedAtOnce, unique: true, id: byName, identity: nameArg, status: "status", slow: true, dated: true,
		args: []argument{aName, {name: "release", slow: true}, {name: "bootstrap", flag: true, forces: true, hidden: true}},
		rule: "ready = found.status == \"available\"\nfailed = found.status == \"failed\"",
	},
	{ // aws_eks_node_group
		name: "pool", parent: "cluster", tags: taggedAtOnce, unique: true, prefixed: true, status: "status", slow: true,
		id:   func(args values) string { return args[parentArg] + ":" + args[nameArg] },
		args: []argument{aName, aParent, {name: "size", required: true, slow: true}},
		rule: "id = \"${self.parent_id}:${self.name}\"\nid_form = \"CLUSTER:POOL\"",
	},
	{ // aws_iam_role
		name: "role", tags: taggedAtOnce, unique: true, prefixed: true, id: byName, identity: nameArg, listed: true, dated: true,
		args: []argument{aName, aDescription, {name: "policy", required: true, document: true}, {name: "grant", later: true}},
	},
	{ // aws_iam_access_key
		name: "credential", parent: "role", identity: "id", listed: true, dated: true, secret: true,
		args: []argument{aParent, {name: "inactive", flag: true, later: true}},
	},
	{ // aws_s3_bucket, whose type has no rule and no identity here, so that its lookup must be learned or guessed
		name: "bucket", tags: taggedLater, unique: true, prefixed: true, id: byName,
		args: []argument{aName, {name: "locked", flag: true, forces: true}, {name: "force_destroy", flag: true, hidden: true}},
	},
	{ // aws_s3_bucket_versioning
		name: "versioning", parent: "bucket", repeat: overwrites, id: byParent, identity: parentArg, innate: true,
		args: []argument{aParent, {name: "mode", required: true}},
		rule: "overwrites = true",
	},
	{ // aws_kms_key
		name: "key", tags: taggedAtOnce, identity: "id", listed: true,
		args: []argument{aDescription, {name: "usage", forces: true}, {name: "policy", document: true}, {name: "rotation", flag: true, later: true}},
	},
	{ // aws_ec2_transit_gateway, in a partition that cannot tag on create
		name: "hub", tags: taggedLater, identity: "id", listed: true, status: "state", slow: true, dated: true,
		args: []argument{aDescription, {name: "asn", forces: true}, {name: "token", forces: true, hidden: true}},
	},
	{ // aws_acm_certificate
		name: "certificate", tags: taggedAtOnce,
		args: []argument{{name: "domain", required: true, forces: true}},
	},
	{ // aws_sns_topic
		name: "topic", tags: taggedLater, unique: true, repeat: returnsExisting, identity: "id", listed: true,
		id:   func(args values) string { return "arn:sim:topic:" + args[nameArg] },
		args: []argument{aName, {name: "policy", later: true, document: true}},
	},
	{ // aws_ecs_service, whose wait no attribute shows
		name: "service", tags: taggedAtOnce, unique: true, id: byName, identity: nameArg, slow: true,
		args: []argument{aName, {name: "image", required: true, slow: true}, {name: waitArg, flag: true, required: true, hidden: true}},
	},
	{ // aws_cloudwatch_metric_alarm. It is the dependant, which holds other objects' values.
		name: "note", unique: true, repeat: overwrites, id: byName, identity: nameArg,
		args: []argument{aName, {name: "text", required: true}},
	},
}

const typePrefix = "sim_"

func kindOf(typeName string) *kind {
	name := strings.TrimPrefix(typeName, typePrefix)
	return kinds[slices.IndexFunc(kinds, func(k *kind) bool { return k.name == name })]
}

func (k *kind) typeName() string { return typePrefix + k.name }

// argument returns one with no name if the kind lacks it.
func (k *kind) argument(name string) argument {
	for _, a := range k.args {
		if a.name == name {
			return a
		}
	}
	return argument{}
}

func (k *kind) ruleBlock() string {
	if k.rule == "" {
		return ""
	}
	return fmt.Sprintf("lookup %q {\n  %s\n}\n", k.typeName(), strings.ReplaceAll(k.rule, "\n", "\n  "))
}
