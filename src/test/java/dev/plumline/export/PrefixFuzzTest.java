package dev.plumline.export;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.change.Cells;
import dev.plumline.config.SetupException;
import dev.plumline.schema.Plan;
import dev.plumline.testing.Fuzzer;
import dev.plumline.testing.Postgres;
import dev.plumline.value.Bytes;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A template is refused at the start, or gives every row a directory within the export. */
class PrefixFuzzTest {
  private static final List<String> TEMPLATES =
      List.of(
          "a={v}/{at:yyyy/MM-dd'T'HH}",
          "{at}/{day:uuuu-pd}",
          "{wall:yy[ppH]mm.SSS}/{v}",
          "{at:ppppy z}{day}");
  private static final List<String> TIMES =
      List.of(
          "2024-02-29 12:34:56.789",
          "4714-11-25 BC",
          "294276-12-30 23:59:59",
          "infinity",
          "0001-01-01");

  @RegisterExtension final Postgres db = new Postgres();
  @TempDir Path directory;

  @Test
  void spoiltTemplateIsRefusedOrFitsEveryRow() throws IOException {
    db.execute("CREATE TABLE t (v text, at timestamptz, wall timestamp, day date)");
    Plan plan = Rig.plan(db, "{name: t, mode: export, export: {path: '%s'}}".formatted(directory));
    Rig rig = new Rig(plan, directory);
    ExportStore store = ExportLayout.of(plan, plan.feeds().get(0)).store();
    Fuzzer fuzzer = new Fuzzer();
    Map<String, String> faults = new TreeMap<>();
    Bytes path = new Bytes();
    int rendered = 0;
    for (int round = 0; round < Fuzzer.rounds(4000); round++) {
      String good = fuzzer.oneOf(TEMPLATES);
      String template = round % 200 == 0 ? fuzzer.stretch(good, 8000) : fuzzer.spoil(good);
      String time = fuzzer.oneOf(TIMES);
      Cells row =
          new Cells(4).over(rig.cells(fuzzer.spoil("../").replace("\0", ""), time, time, time));
      try {
        Prefix prefix =
            new Template(plan.feeds().get(0), template).parse(ZoneId.of("Asia/Tokyo"), store);
        if (prefix.render(row, path) == null) {
          assertThat(directory.resolve(path.toString()).normalize())
              .as(template)
              .startsWithRaw(directory);
          rendered++;
        }
      } catch (SetupException e) {
        assertThat(e.getMessage()).contains("export.prefix");
      } catch (RuntimeException | StackOverflowError e) {
        faults.putIfAbsent(Fuzzer.cause(e), Fuzzer.shown(template) + " of " + time);
      }
    }
    assertThat(faults).isEmpty();
    assertThat(rendered).isGreaterThan(200);
  }
}
