package applier

import (
	"errors"
	"time"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/engine/blueprint"
	"belay/internal/engine/localexec"
	"belay/internal/engine/remote"
	"belay/internal/engine/walk"
	"belay/internal/event"
	"belay/internal/lang"
	"belay/internal/mark"
)

func provisionersFor(all []blueprint.Provisioner, onDestroy bool) []blueprint.Provisioner {
	var chosen []blueprint.Provisioner
	for _, provisioner := range all {
		if provisioner.OnDestroy == onDestroy {
			chosen = append(chosen, provisioner)
		}
	}
	return chosen
}

// provisionCreate runs the provisioners of a new object.
func (a *applier) provisionCreate(i *walk.Instance, made remote.Object) bool {
	i.SetResult(made.Marked)
	each := i.Each()
	each.Self = made.Marked
	return a.provision(i.Addr.Current(), provisionersFor(i.Def().Provisioners, false), i.Resource.OwnScope(), each)
}

// provisionDelete runs the destroy provisioners of an object's block, or of the
// removed block that stands in for it.
func (a *applier) provisionDelete(address addr.Object, prior remote.Object) bool {
	instance := address.Instance
	module := a.walk.Blueprint.Modules[instance.Module.Module()]
	var provisioners []blueprint.Provisioner
	if def := a.walk.Blueprint.Resources[instance.Config()]; def != nil {
		provisioners = def.Provisioners
	} else if block := a.setup.Removals.For(instance.Config()); block != nil {
		var diags diag.List
		provisioners, diags = blueprint.CompileProvisioners(block.Provisioners)
		if !a.walk.Report(diags...) {
			return false
		}
	}
	provisioners = provisionersFor(provisioners, true)
	if len(provisioners) == 0 {
		return true
	}
	if module == nil {
		module = a.walk.Blueprint.Root
	}
	each := lang.Instance{Self: prior.Marked}
	switch instance.Key.Kind() {
	case addr.Indexed:
		each.Count = instance.Key.Value()
	case addr.Named:
		each.EachKey = instance.Key.Value()
	case addr.Unkeyed:
	}
	return a.provision(address, provisioners, a.walk.Detached(module), each)
}

// provision runs provisioners in order, until one fails that may not.
func (a *applier) provision(address addr.Object, provisioners []blueprint.Provisioner, scope lang.Source, each lang.Instance) bool {
	// A command acts outside the state, so what led to it must be durable first.
	if !a.sync() {
		return false
	}
	for _, provisioner := range provisioners {
		if !a.admit() || !a.walk.Report(a.runProvisioner(address, provisioner, scope, each).About(address)...) {
			return false
		}
	}
	return true
}

func (a *applier) runProvisioner(address addr.Object, provisioner blueprint.Provisioner, scope lang.Source, each lang.Instance) diag.List {
	marked, diags := provisioner.Code.Eval(scope, each)
	if diags.HasErrors() {
		return diags
	}
	summary, at := provisioner.Type+" provisioner error", provisioner.Code.Range(nil)
	arguments, _ := mark.Strip(marked)
	if !arguments.IsWhollyKnown() {
		return diag.Errorf(&at, summary, "Its arguments depend on values that are not known.").List()
	}
	news := event.Event{Step: event.Provision, Addr: address, Provisioner: provisioner.Type}
	a.walk.Observe(news)
	show := func(line string) {
		printed := news
		printed.Phase, printed.Line = event.Printed, line
		a.walk.Observe(printed)
	}
	secret := ""
	for _, kind := range []mark.Mark{mark.Ephemeral, mark.Sensitive} {
		if kind.Within(marked) {
			secret = string(kind)
		}
	}
	if secret != "" {
		show("(output suppressed due to " + secret + " value in config)")
		show = func(string) {}
	}
	began := time.Now()
	err := localexec.Run(a.walk.Context(), arguments, a.setup.Environ, show)
	news.Phase, news.Elapsed = event.Finished, time.Since(began)
	if err != nil {
		news.Phase = event.Errored
	}
	a.walk.Observe(news)
	if err == nil || provisioner.ContinueOnFailure && !a.walk.Interrupted() {
		return diags
	}
	if failure := new(localexec.FailedError); secret != "" && errors.As(err, &failure) {
		return diag.Errorf(&at, summary, "The command failed: %v. It is not shown, nor its output, because it holds a value that is %s.", failure.Cause, secret).List()
	}
	return diag.Errorf(&at, summary, "%v", err).List()
}
