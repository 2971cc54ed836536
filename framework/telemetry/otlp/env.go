package otlp

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"
)

const (
	general   = "OTEL_EXPORTER_OTLP_"
	forTraces = general + "TRACES_"
	elsewhere = "or give telemetry.Config a provider with one of OpenTelemetry's own exporters"
)

// setting returns the variable for traces if it is set, and otherwise the general one.
func setting(suffix string) (name, value string) {
	if value := env(forTraces + suffix); value != "" {
		return forTraces + suffix, value
	}
	return general + suffix, env(general + suffix)
}

func env(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// clientFromEnv quotes no endpoint or header in its errors, as they can hold secrets.
func clientFromEnv() (c *client, wanted bool, err error) {
	name, endpoint := setting("ENDPOINT")
	switch exporter := strings.ToLower(env("OTEL_TRACES_EXPORTER")); {
	case strings.EqualFold(env("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && endpoint == "":
		return nil, false, nil
	case exporter != "" && exporter != "otlp":
		return nil, false, fmt.Errorf("OTEL_TRACES_EXPORTER is %q; set it to otlp or none, %s", exporter, elsewhere)
	case endpoint == "":
		endpoint = "http://localhost:4318"
	}
	address, err := url.Parse(endpoint)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, false, fmt.Errorf("%s must be an http or https URL, such as http://localhost:4318", name)
	}
	if name == general+"ENDPOINT" {
		address = address.JoinPath("v1/traces")
	}
	c = &client{url: address.String(), timeout: 10 * time.Second}

	if name, protocol := setting("PROTOCOL"); protocol != "" && protocol != "http/protobuf" {
		return nil, false, fmt.Errorf("%s is %q; set it to http/protobuf and name the collector's HTTP port, usually 4318, %s", name, protocol, elsewhere)
	}
	for _, suffix := range []string{"CERTIFICATE", "CLIENT_CERTIFICATE", "CLIENT_KEY"} {
		if name, path := setting(suffix); path != "" {
			return nil, false, fmt.Errorf("%s is set, but this exporter uses only the system's certificates; unset it, %s", name, elsewhere)
		}
	}
	if name, text := setting("TIMEOUT"); text != "" {
		ms, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return nil, false, fmt.Errorf("%s is %q, and must be a number of milliseconds", name, text)
		}
		c.timeout = time.Duration(ms) * time.Millisecond
	}
	if c.headers, err = parseHeaders(setting("HEADERS")); err != nil {
		return nil, false, err
	}
	return c, true, nil
}

func parseHeaders(name, list string) (http.Header, error) {
	headers := http.Header{}
	for pair := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		key, escaped, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if key = strings.TrimSpace(key); !found || key == "" || err != nil {
			return nil, fmt.Errorf("%s must be key=value pairs between commas, with the values percent-encoded", name)
		}
		headers.Set(key, value)
	}
	headers.Set("Content-Type", "application/x-protobuf")
	return headers, nil
}
