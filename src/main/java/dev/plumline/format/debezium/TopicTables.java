package dev.plumline.format.debezium;

import dev.plumline.message.JsonValue;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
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

  /** What a topic's name says, and the source of its latest record. */
  private static final class Topic {
    @Nullable String schema;
    @Nullable String table;
    @Nullable DebeziumSource latest;
    boolean hasSeveralTables;

    // The parts of their source that records have named themselves.
    boolean namesDatabase;
    boolean namesSchema;
    boolean namesTable;

    DebeziumSource note(DebeziumSource source) {
      hasSeveralTables |=
          latest != null
              && !(Objects.equals(latest.table(), source.table())
                  && Objects.equals(latest.schema(), source.schema())
                  && Objects.equals(latest.database(), source.database()));
      latest = source;
      return source;
    }
  }

  private final Pattern form;
  private final Map<String, Topic> topics = new HashMap<>();

  TopicTables(boolean files) {
    form = files ? FILE : TOPIC;
  }

  /** A record's source, with what its topic adds to it. */
  DebeziumSource complete(String name, DebeziumSource given) {
    Topic topic = topic(name);
    topic.namesDatabase |= given.database() != null;
    topic.namesSchema |= given.schema() != null;
    topic.namesTable |= given.table() != null;
    if (topic.table == null || (given.table() != null && !given.table().equals(topic.table))) {
      return topic.note(given);
    }
    // A source without schemas has its database in the topic.
    boolean told = given.schema() != null || String.valueOf(topic.schema).equals(given.database());
    return topic.note(
        new DebeziumSource(
            given.fields(),
            given.connector(),
            given.database(),
            told ? given.schema() : topic.schema,
            topic.table,
            given.time()));
  }

  /**
   * A tombstone has no added fields, so it goes where the topic's records went before it. What
   * those named themselves, it takes from the topic that its key was {@code first} sent to.
   */
  DebeziumSource ofTombstone(String name, @Nullable String first, JsonValue fields) {
    Topic topic = topic(name);
    Topic own = first == null ? topic : topic(first);
    DebeziumSource latest = topic.latest;
    if (latest == null || (first == null && topic.hasSeveralTables)) {
      return new DebeziumSource(fields, "", null, own.schema, own.table, null);
    }
    boolean routed = first != null;
    return new DebeziumSource(
        fields,
        latest.connector(),
        routed && topic.namesDatabase && !topic.namesSchema ? own.schema : latest.database(),
        routed && topic.namesSchema ? own.schema : latest.schema(),
        routed && topic.namesTable ? own.table : latest.table(),
        null);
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
