package cloud

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Wording names a message in the manner of a real provider. Any effect that
// fails with a Message can take one instead.
type Wording string

// Wordings of a wait that ran out.
const (
	// StateWait is the plugin SDK's waiter, as in an ECS deployment.
	StateWait Wording = "state"
	// Deadline is a resource's own time-out, as in a Helm release.
	Deadline Wording = "deadline"
	// Condition is the Kubernetes client's poll.
	Condition Wording = "condition"
	// Polling is the poll of a long-running operation in Azure.
	Polling Wording = "polling"
)

// Wordings of a refusal that gives its reason.
const (
	// Quota has the status 400.
	Quota Wording = "quota"
	// Capacity has the status 500, and the service's own code.
	Capacity Wording = "capacity"
	// Unavailable has the status 503, and the service's own code.
	Unavailable Wording = "unavailable"
	// Exhausted is Google's 503, on two lines.
	Exhausted Wording = "exhausted"
)

// Waits and Refusals list the wordings of each kind.
var (
	Waits    = []Wording{StateWait, Deadline, Condition, Polling}
	Refusals = []Wording{Quota, Capacity, Unavailable, Exhausted}
)

const requestID = "RequestID: 7c1f0a52-3d9e-4b68-a0c4-5e2b8d91f637"

var messages = map[Wording]string{
	StateWait: "waiting for Sim Object ({name}) {op}: timeout while waiting for state to become 'tfSTABLE' (last state: 'tfPENDING', timeout: 20m0s)",
	Deadline:  "could not {op} {name}: context deadline exceeded",
	Condition: "could not {op} {name}: timed out waiting for the condition",
	Polling:   `Object (Name: "{name}"): polling after {op}: context deadline exceeded`,
	Quota: "could not {op} Sim Object ({name}): operation error Sim: ChangeObject, https response error StatusCode: 400, " + requestID +
		", api error ServiceQuotaExceededException: The account may have at most 5 objects of this kind.",
	Capacity: "could not {op} Sim Object ({name}): operation error Sim: ChangeObject, exceeded maximum number of attempts, 25, " +
		"https response error StatusCode: 500, " + requestID + ", api error InsufficientInstanceCapacity: The zone has no room for this size.",
	Unavailable: "could not {op} Sim Object ({name}): operation error Sim: ChangeObject, https response error StatusCode: 503, " + requestID +
		", api error InsufficientCapacityException: No host can take the object at present.",
	Exhausted: "could not {op} {name}: googleapi: Error 503: The zone 'sim-a' cannot hold the object.\nReason: ZONE_RESOURCE_POOL_EXHAUSTED",
}

func wordings() []Wording { return slices.Sorted(maps.Keys(messages)) }

// Text is the wording's message about one call, or "" if there is no wording.
func (w Wording) Text(op Op, name string) string {
	return strings.NewReplacer("{op}", string(op), "{name}", name).Replace(messages[w])
}

// message is what the fault says about a call, or else what its effect usually does.
func (f Fault) message(call Call, usual string) string {
	return cmp.Or(f.Message, f.Wording.Text(call.Op, call.Name), usual)
}

// withObject is an error that counts as ErrPartial, and does not say so.
type withObject string

func (e withObject) Error() string { return string(e) }

func (withObject) Is(target error) bool { return target == ErrPartial }
