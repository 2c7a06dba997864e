package dev.plumline.format.debezium;

import dev.plumline.message.JsonValue;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Completes the name of a flattened record's table from its topic, which Debezium calls {@code
 * prefix.schema.table}.
 */
final class TopicTables {
  private static final int MOST_REMEMBERED = 20_000;
  private static final Pattern TOPIC = Pattern.compile(".+\\.([^.]+)\\.([^.]+)");

  /** A file that is named after its topic. A part that starts with a digit is rather a date. */
  private static final Pattern FILE =
      Pattern.compile("[^.].*\\.([^.\\d][^.]*)\\.([^.\\d][^.]*)\\.(?:jsonl?|ndjson)(?:\\.gz)?");

  /** What a topic's name says, and the source of its latest record of that table. */
  private static final class Topic {
    @Nullable String schema;
    @Nullable String table;
    @Nullable DebeziumSource latest;
  }

  private final Pattern form;
  private final Map<String, Topic> topics = new HashMap<>();

  TopicTables(boolean files) {
    form = files ? FILE : TOPIC;
  }

  /** A record's source, with what its topic adds to it. */
  DebeziumSource complete(String name, DebeziumSource given) {
    Topic topic = topic(name);
    if (topic.table == null || (given.table() != null && !given.table().equals(topic.table))) {
      return given;
    }
    // A source without schemas has its database in the topic.
    boolean told = given.schema() != null || String.valueOf(topic.schema).equals(given.database());
    topic.latest =
        new DebeziumSource(
            given.fields(),
            given.connector(),
            given.database(),
            told ? given.schema() : topic.schema,
            topic.table,
            given.time());
    return topic.latest;
  }

  /** A tombstone has no added fields, so it goes where the topic's records went before it. */
  DebeziumSource ofTombstone(String name, JsonValue fields) {
    Topic topic = topic(name);
    DebeziumSource latest = topic.latest;
    return latest == null
        ? new DebeziumSource(fields, "", null, topic.schema, topic.table, null)
        : new DebeziumSource(
            fields, latest.connector(), latest.database(), latest.schema(), topic.table, null);
  }

  private Topic topic(String name) {
    Topic topic = topics.get(name);
    if (topic == null) {
      topic = new Topic();
      Matcher parts = form.matcher(name);
      if (parts.matches()) {
        topic.schema = parts.group(1);
        topic.table = parts.group(2);
      }
      if (topics.size() == MOST_REMEMBERED) {
        topics.clear();
      }
      topics.put(name, topic);
    }
    return topic;
  }
}
