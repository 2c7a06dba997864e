package dev.plumline.decode;

import dev.plumline.config.SourceSpec;
import dev.plumline.format.SourceFormat;
import dev.plumline.format.canal.CanalJson;
import dev.plumline.format.csv.CsvRows;
import dev.plumline.format.debezium.DebeziumJson;
import dev.plumline.format.json.PlainJson;
import dev.plumline.format.maxwell.MaxwellJson;
import dev.plumline.format.ogg.OggJson;
import java.util.List;
import java.util.Locale;

/** The formats that a job can read. */
public final class Formats {
  private static final List<SourceFormat> ALL =
      List.of(
          PlainJson.FORMAT,
          CsvRows.FORMAT,
          DebeziumJson.FORMAT,
          CanalJson.FORMAT,
          MaxwellJson.FORMAT,
          OggJson.FORMAT);

  private Formats() {}

  public static SourceFormat of(SourceSpec source) {
    String word = source.format().name().toLowerCase(Locale.ROOT).replace('_', '-');
    return ALL.stream().filter(format -> format.name().equals(word)).findFirst().orElseThrow();
  }
}
