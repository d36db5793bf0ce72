package dev.lockstep.committer.testing;

import dev.lockstep.table.TableDefinition;
import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.internal.storage.Storage;
import dev.lockstep.table.testing.FaultyStorage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.util.function.ThrowingRunnable;
import org.junit.jupiter.api.io.TempDir;

/** An empty warehouse on local disk, whose storage a test can put a hook around. */
public abstract class LakeTest {
  protected static final TableDefinition ORDERS = Lakes.keyValue("db.orders");
  protected static final TableDefinition LINES = Lakes.keyValue("db.lines");

  @TempDir protected Path lake;

  protected String hook(FaultyStorage.Hook hook) {
    return FaultyStorage.install(lake, hook);
  }

  protected Storage storage() throws IOException {
    return Storage.open("faulty:" + lake, Options.NONE);
  }

  protected TestWriter writer(String name) throws IOException {
    return new TestWriter(storage(), name);
  }

  protected List<List<Object>> rows(TableDefinition table) throws IOException {
    return Lakes.rows(lake, table.name().toString());
  }

  /** Runs an action once, just before the next commit file is created. */
  protected void beforeNextCommit(ThrowingRunnable<IOException> action) {
    hook(
        new FaultyStorage.Hook() {
          @Override
          public void before(FaultyStorage.Call call) throws IOException {
            if (call.publishesCommit()) {
              hook(FaultyStorage.NONE);
              action.run();
            }
          }
        });
  }
}
