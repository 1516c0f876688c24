package estate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"belay/internal/addr"
	"belay/internal/state"
	"belay/internal/testing/simprovider/cloud"
)

type attributes struct {
	ID, Name, Value string
	Revision        int64
}

// entry is a managed object in a state.
type entry struct {
	*state.Object
	attributes
	address string
	deposed bool
}

func (e *entry) dependsOn(resource string) bool {
	return slices.ContainsFunc(e.Dependencies, func(d addr.ConfigResource) bool { return d.String() == resource })
}

// snapshot holds a state's managed objects by ID.
type snapshot map[string]*entry

func readSnapshot(text string) (snapshot, error) {
	objects := snapshot{}
	if strings.TrimSpace(text) == "" {
		return objects, nil
	}
	decoded, err := state.Decode([]byte(text))
	if err != nil {
		return nil, err
	}
	for address, object := range decoded.Objects {
		e := &entry{Object: object, address: address.Instance.String(), deposed: address.Deposed != ""}
		if strings.Contains(e.address, "data.sim_object.") {
			continue
		}
		if err := json.Unmarshal(object.Attributes, &e.attributes); err != nil {
			return nil, err
		}
		if other := objects[e.attributes.ID]; other != nil {
			return nil, fmt.Errorf("%s is at both %s and %s", e.attributes.ID, other.address, e.address)
		}
		objects[e.attributes.ID] = e
	}
	var written bytes.Buffer
	if err := state.Encode(&written, decoded); err != nil {
		return nil, err
	}
	return objects, decoded.Verify(written.Bytes())
}

// reflects reports whether the state shows that an operation was done.
func (s snapshot) reflects(o *Operation) bool {
	switch e := s[o.ID]; o.Op {
	case cloud.Delete:
		return e == nil
	case cloud.Update:
		return e != nil && (o.prior == nil || e.Revision > o.prior.Revision)
	default:
		return e != nil && e.address == o.Address && !e.deposed
	}
}

// agrees compares the state with the cloud, but for the objects that are excused.
func (s snapshot) agrees(objects []cloud.Object, excused func(id string) bool) error {
	var errs []error
	exists := map[string]bool{}
	for _, object := range objects {
		switch e := s[object.ID]; {
		case excused(object.ID):
		case e == nil:
			errs = append(errs, fmt.Errorf("the state has lost %s (%s)", object.Name, object.ID))
		case e.Value != object.Value || e.Revision != object.Revision:
			errs = append(errs, fmt.Errorf("%s is %+v in the state, and %+v in the cloud", e.address, e.attributes, object))
		}
		exists[object.ID] = true
	}
	for id, e := range s {
		if !exists[id] && !excused(id) {
			errs = append(errs, fmt.Errorf("%s (%s) is in the state, and not in the cloud", e.address, id))
		}
	}
	return errors.Join(errs...)
}

// fulfils checks the state after an apply that succeeded.
func (s snapshot) fulfils(instances []string, needs map[string][]string) error {
	var errs []error
	var addresses []string
	for _, e := range s {
		if addresses = append(addresses, e.address); e.Tainted || e.deposed {
			errs = append(errs, fmt.Errorf("%s is still tainted or deposed", e.address))
		}
		for _, needed := range needs[instanceKey.ReplaceAllString(e.address, "")] {
			if !e.dependsOn(needed) {
				errs = append(errs, fmt.Errorf("the state does not say that %s depends on %s", e.address, needed))
			}
		}
	}
	if slices.Sort(addresses); !slices.Equal(addresses, instances) {
		errs = append(errs, fmt.Errorf("the state has %v, want %v", addresses, instances))
	}
	return errors.Join(errs...)
}

var (
	completion  = regexp.MustCompile(`(?m)^(\S+?)( \(deposed object \w+\))?: (Creation|Modifications|Destruction) complete`)
	completedOp = map[string]cloud.Op{"Creation": cloud.Create, "Modifications": cloud.Update, "Destruction": cloud.Delete}
)

// report is an operation that an apply has told its user is complete.
type report struct {
	op      cloud.Op
	address string
}

func readReports(output string) map[report]int {
	reports := map[report]int{}
	for _, line := range completion.FindAllStringSubmatch(output, -1) {
		reports[report{completedOp[line[3]], line[1]}]++
	}
	return reports
}
