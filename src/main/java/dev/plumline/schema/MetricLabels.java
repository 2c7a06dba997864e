package dev.plumline.schema;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.plumline.db.Fingerprint;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The {@code table} label of each table's metrics: its id. Flink's Prometheus reporter turns most
 * characters into underscores, so ids that would then be equal get a fingerprint at their end.
 */
public final class MetricLabels {
  private static final Pattern FILTERED = Pattern.compile("[^a-zA-Z0-9:_]");

  private final Map<String, Set<String>> idsByFiltered;

  public MetricLabels(Plan plan) {
    idsByFiltered =
        plan.targets().stream().map(Target::id).collect(groupingBy(MetricLabels::filter, toSet()));
  }

  public String of(Target target) {
    String id = target.id();
    return idsByFiltered.getOrDefault(filter(id), Set.of()).size() > 1
        ? id + "_" + HexFormat.of().toHexDigits(Fingerprint.of(id))
        : id;
  }

  private static String filter(String id) {
    return FILTERED.matcher(id).replaceAll("_");
  }
}
