package estate

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/internal/testing/simprovider/cloud"
)

// Operation is a call that a plan asks of the provider.
type Operation struct {
	Op      cloud.Op
	Address string
	// Name and ID are the object's. A create has an ID once it has ended.
	Name, ID string
	// begin and end are places in the log of calls, counted from 1.
	begin, end int
	failed     bool
	// value is what the plan gives a create or an update, or "" if that is not known.
	value string
	// replacing and deposed tell why there is a delete; last says that it follows the create.
	replacing, deposed, last bool
	// prior is the object as the state had it, if it did.
	prior *entry
}

func (o *Operation) String() string {
	return fmt.Sprintf("%s of %s (%s %s)", o.Op, o.Address, o.Name, o.ID)
}

// Fault returns a fault that strikes this operation alone.
func (o *Operation) Fault(effect cloud.Effect) cloud.Fault {
	if o.Op == cloud.Create {
		return cloud.Fault{Effect: effect, Op: o.Op, Name: o.Name}
	}
	return cloud.Fault{Effect: effect, Op: o.Op, Name: o.ID}
}

var instanceKey = regexp.MustCompile(`\[[^]]*\]`)

// InRepeat reports whether the operation lies in a module with count or for_each.
func (o *Operation) InRepeat() bool { return strings.Contains(o.Address, "].") }

func (o *Operation) resource() string { return instanceKey.ReplaceAllString(o.Address, "") }

var refreshLine = regexp.MustCompile(`(?m)^.*: Refreshing state.*$`)

// namedIn reports whether a plan's text has the operation's address, other than for a refresh.
// Adding or removing count moves an instance, so the index 0 is left out on both sides.
func (o *Operation) namedIn(text string) bool {
	text = strings.ReplaceAll(refreshLine.ReplaceAllString(text, ""), "[0]", "")
	address := strings.ReplaceAll(o.Address, "[0]", "")
	return regexp.MustCompile(`(^|[^\w.])` + regexp.QuoteMeta(address) + `($|[^\w\[])`).MatchString(text)
}

// apart reports whether two operations lie in different instances of one module.
func apart(a, b *Operation) bool {
	x, y := strings.Split(a.Address, "."), strings.Split(b.Address, ".")
	for i := 0; x[i] == "module" && y[i] == "module"; i += 2 {
		if x[i+1] != y[i+1] {
			return instanceKey.ReplaceAllString(x[i+1], "") == instanceKey.ReplaceAllString(y[i+1], "")
		}
	}
	return false
}

// readPlan returns the operations in a plan's JSON, and the IDs that it forgets.
func readPlan(text string, before snapshot) (operations []*Operation, forgotten []string, err error) {
	var plan struct {
		Changes []struct {
			Address, Mode, Deposed string
			Change                 struct {
				Actions       []string
				Before, After attributes
			}
		} `json:"resource_changes"`
	}
	err = json.Unmarshal([]byte(text), &plan)
	for _, planned := range plan.Changes {
		change := planned.Change
		for i, action := range change.Actions {
			o := &Operation{Op: cloud.Op(action), Address: planned.Address, Name: change.Before.Name, ID: change.Before.ID, prior: before[change.Before.ID]}
			o.value = change.After.Value
			switch action {
			case "forget":
				forgotten = append(forgotten, o.ID)
			case "create":
				o.Name, o.ID = change.After.Name, ""
			case "delete":
				o.replacing, o.deposed, o.last = len(change.Actions) == 2, planned.Deposed != "", i == 1
			}
			if slices.Contains(changes, o.Op) {
				operations = append(operations, o)
			}
		}
	}
	return operations, forgotten, err
}

var changes = []cloud.Op{cloud.Create, cloud.Update, cloud.Delete}

// match notes when each operation began and ended. A call must be planned, and be made once.
func match(operations []*Operation, calls []cloud.Call) error {
	for place, call := range calls {
		if !slices.Contains(changes, call.Op) {
			continue
		}
		i := slices.IndexFunc(operations, func(o *Operation) bool {
			return o.Op == call.Op && o.Name == call.Name && (o.Op == cloud.Create || o.ID == call.ID)
		})
		switch {
		case i < 0:
			return fmt.Errorf("%q was not planned", call)
		case call.End:
			operations[i].end, operations[i].ID, operations[i].failed = place+1, call.ID, call.Error != ""
		case operations[i].begin > 0:
			return fmt.Errorf("the %s was done twice", operations[i])
		default:
			operations[i].begin = place + 1
		}
	}
	return nil
}
