package dev.plumline.cli;

import dev.plumline.config.SetupException;
import dev.plumline.console.Console;
import dev.plumline.flink.PrometheusEndpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The argument that gives a local run a Prometheus endpoint. */
final class MetricsArguments {
  private static final Pattern ADDRESS = Pattern.compile("(?:(.+):)?(\\d{1,5})");

  @Option(
      names = "--metrics",
      paramLabel = "[HOST:]PORT",
      description = "Serves metrics for Prometheus. The default host is 127.0.0.1.")
  @Nullable String address;

  /** Opens the endpoint, if one is asked for. */
  Optional<PrometheusEndpoint> open() {
    if (address == null) {
      return Optional.empty();
    }
    Matcher parts = ADDRESS.matcher(address);
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > 0xFFFF) {
      throw new SetupException(
          "--metrics: \"%s\" is not an address; write a port such as 9249, or HOST:PORT"
              .formatted(address));
    }
    String host = Objects.requireNonNullElse(parts.group(1), "127.0.0.1");
    try {
      var endpoint =
          new PrometheusEndpoint(new InetSocketAddress(host, Integer.parseInt(parts.group(2))));
      Console.note("The metrics are at http://" + host + ":" + endpoint.port() + "/metrics");
      return Optional.of(endpoint);
    } catch (IOException e) {
      throw new SetupException(
          "--metrics: cannot listen on %s: %s; choose another port, or an address of this machine"
              .formatted(address, e.getMessage()),
          e);
    }
  }
}
