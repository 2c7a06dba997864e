package dev.plumline.db;

import static org.assertj.core.api.Assertions.assertThat;

import dev.plumline.testing.Job;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class LocalSettingsTest {
  private static final String NAME = "enable_nestloop";

  @RegisterExtension final Job job = new Job();

  private static String set(Session session, String value) throws SQLException {
    session.setLocal(Map.of(NAME, value));
    return session.setting(NAME);
  }

  @Test
  void settingIsSentAgainOnceItHasBeenUndone() throws Exception {
    try (Session session = job.db.session()) {
      session.execute("SET " + NAME + " = on");
      Session.Task undoEachWay =
          inside -> {
            assertThat(inside.<String>rehearse(trial -> set(trial, "off"))).isEqualTo("off");
            assertThat(set(inside, "off")).isEqualTo("off");
            assertThat(
                    inside.refusal(
                        trial -> trial.execute("SELECT 1 / 0, '" + set(trial, "on") + "'")))
                .isPresent();
            assertThat(set(inside, "on")).isEqualTo("on");
            set(inside, "off");
          };
      session.transaction(undoEachWay.asWork());

      assertThat(session.<String>transaction(inside -> set(inside, "off"))).isEqualTo("off");
    }
  }

  @Test
  void settingThatIsInForceIsNotSent() throws Exception {
    try (Session session = job.db.session()) {
      String after =
          session.transaction(
              inside -> {
                inside.nested(trial -> set(trial, "off"));
                inside.execute("SET LOCAL " + NAME + " = on");
                return set(inside, "off");
              });

      assertThat(after).isEqualTo("on");
    }
  }
}
