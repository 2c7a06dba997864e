package dev.plumline.schema;

import dev.plumline.db.Fingerprint;
import java.util.HashMap;
import java.util.HashSet;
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

  private final Map<String, Set<String>> idsByFiltered = new HashMap<>();

  public MetricLabels(Plan plan) {
    plan.feeds().forEach(feed -> of(feed.id()));
  }

  public String of(String id) {
    Set<String> alike = idsByFiltered.computeIfAbsent(filter(id), unused -> new HashSet<>());
    alike.add(id);
    return alike.size() > 1 ? id + "_" + HexFormat.of().toHexDigits(Fingerprint.of(id)) : id;
  }

  private static String filter(String id) {
    return FILTERED.matcher(id).replaceAll("_");
  }
}
