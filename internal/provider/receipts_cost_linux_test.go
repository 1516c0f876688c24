package provider_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"belay/internal/addr"
	"belay/internal/diag"
	"belay/internal/provider"
	"belay/internal/testing/lab"
)

// cpuOf returns the CPU time that a running process has used.
func cpuOf(b *testing.B, pid string) time.Duration {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	if err != nil {
		b.Fatal(err)
	}
	const user, system, tick = 11, 12, 10 * time.Millisecond
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	var ticks int
	for _, field := range []string{fields[user], fields[system]} {
		n, err := strconv.Atoi(field)
		if err != nil {
			b.Fatal(err)
		}
		ticks += n
	}
	return time.Duration(ticks) * tick
}

// metered is an account that adds up the CPU time of its provider and of this process.
type metered struct {
	*account
	b              *testing.B
	pid            string
	apply, refresh time.Duration
}

func openMetered(b *testing.B, env []string, receipts bool) *metered {
	dir := b.TempDir()
	script, pidFile := filepath.Join(dir, "provider"), filepath.Join(dir, "pid")
	content := fmt.Sprintf("#!/bin/sh\nprintf $$ >%s\nexec %s\n", diag.ShellQuote(pidFile), diag.ShellQuote(lab.Provider(b, "hashicorp/aws")))
	if err := os.WriteFile(script, []byte(content), 0o755); err != nil {
		b.Fatal(err)
	}
	a := openAccount(b, env, func(o *provider.CatalogOptions) {
		o.Executables[addr.ImpliedProvider("aws")], o.NoReceipts = provider.Executable{Path: script}, !receipts
	})
	pid, err := os.ReadFile(pidFile)
	a.ok(nil, err)
	return &metered{account: a, b: b, pid: string(pid)}
}

func (m *metered) cpu() time.Duration { return cpuOf(m.b, "self") + cpuOf(m.b, m.pid) }

// round makes the calls of an apply that creates ten objects, and then those of a refresh-only plan.
func (m *metered) round() {
	start := m.cpu()
	var requests []provider.ApplyRequest
	for _, s := range []sample{
		{typeName: "vpc", arguments: `cidr_block = "10.0.0.0/16"`}, {typeName: "internet_gateway"}, {typeName: "launch_template"}, {typeName: "sns_topic"},
		{typeName: "iam_role", arguments: `assume_role_policy = ` + trustPolicy}, {typeName: "cloudwatch_log_group"}, {typeName: "secretsmanager_secret"},
		{typeName: "s3_bucket"}, {typeName: "apigatewayv2_api", arguments: `name = "a", protocol_type = "HTTP"`}, {typeName: "route53_delegation_set"},
	} {
		// Once for the plan, and again in the apply.
		m.request(s.typeName, s.arguments)
		requests = append(requests, m.request(s.typeName, s.arguments))
	}
	results := m.create(requests...)
	applied := m.cpu()
	var reading sync.WaitGroup
	for i, request := range requests {
		reading.Go(func() {
			m.ok(m.ValidateResource(m.b.Context(), addr.Managed, request.Type, request.Config))
			m.read(request.Type, provider.Object{Value: results[i].Value})
		})
	}
	reading.Wait()
	m.apply += applied - start
	m.refresh += m.cpu() - applied
}

// BenchmarkReceipts compares the CPU time of the same calls with and without receipts. It leaves out
// the provider's start and the rest of the engine, which would make the ratios smaller.
func BenchmarkReceipts(b *testing.B) {
	moto := lab.StartMoto(b)
	// Not through the lab's relay, which runs in this process.
	direct := append(moto.Env, fmt.Sprint("AWS_ENDPOINT_URL=http://127.0.0.1:", moto.Port), fmt.Sprint("HTTP_PROXY=http://127.0.0.1:", moto.Port))
	with, without := openMetered(b, direct, true), openMetered(b, direct, false)
	for _, m := range []*metered{with, without} {
		m.round()
		m.apply, m.refresh = 0, 0
	}
	for b.Loop() {
		with.round()
		without.round()
	}
	b.Logf("apply: %s against %s; refresh: %s against %s", with.apply, without.apply, with.refresh, without.refresh)
	b.ReportMetric(with.apply.Seconds()/without.apply.Seconds(), "apply-cpu-ratio")
	b.ReportMetric(with.refresh.Seconds()/without.refresh.Seconds(), "refresh-cpu-ratio")
}
