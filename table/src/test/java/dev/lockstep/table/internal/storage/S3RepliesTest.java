package dev.lockstep.table.internal.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.lockstep.table.internal.config.Options;
import dev.lockstep.table.testing.S3Proxy;
import dev.lockstep.table.testing.S3Proxy.Fault;
import dev.lockstep.table.testing.S3Server;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.services.s3.S3Client;

/** The odd things that S3 answers, and the ways in which it is misnamed. */
@Tag("server")
class S3RepliesTest {
  private final String location = S3Server.newLocation();
  private S3Proxy proxy;
  private Storage storage;

  @BeforeEach
  void open() throws IOException {
    proxy = new S3Proxy(S3Server.shared());
    storage = S3Server.open(location, proxy.port());
  }

  @AfterEach
  void close() throws IOException {
    if (proxy != null) {
      proxy.close();
    }
  }

  @ParameterizedTest
  @EnumSource(
      names = {"NONE", "IGNORED_CONDITION", "FULL"},
      mode = EnumSource.Mode.EXCLUDE)
  void everyCallGivesTheRightAnswerThoughItsFirstAttemptFails(Fault fault) throws IOException {
    spoilNext(fault);
    assertThat(storage.createIfAbsent("a/b", new byte[] {1, 2})).isTrue();
    spoilNext(fault);
    assertThat(storage.createIfAbsent("a/b", new byte[] {1, 2})).isFalse();
    spoilNext(fault);
    assertThat(storage.read("a/b")).containsExactly(1, 2);
    spoilNext(fault);
    assertThat(storage.read("a/b", 1, 1)).containsExactly(2);
    spoilNext(fault);
    assertThat(storage.size("a/b")).hasValue(2);
    spoilNext(fault);
    assertThat(storage.list("a")).containsExactly("b");
    spoilNext(fault);
    storage.delete("a/b");
    assertThat(storage.size("a/b")).isEmpty();
  }

  @Test
  void aFullStoreIsNamedAndTakesTheFileOnceItHasRoom() throws IOException {
    spoilNext(Fault.FULL);
    assertThatThrownBy(() -> storage.createIfAbsent("a/b", new byte[] {1}))
        .isInstanceOf(StorageException.class)
        .hasMessageContaining("The store is full");

    assertThat(storage.createIfAbsent("a/b", new byte[] {1})).isTrue();
  }

  @Test
  void anUploadInPartsSurvivesTheLossOfEachReply() throws IOException {
    Set<S3Proxy.Request> spoilt = ConcurrentHashMap.newKeySet();
    proxy.decideBy(request -> spoilt.add(request) ? Fault.LOST_REPLY : Fault.NONE);
    try (OutputStream out = storage.create("large")) {
      out.write(new byte[9 << 20]);
    }

    assertThat(spoilt).filteredOn(request -> request.target().contains("partNumber")).hasSize(2);
    assertThat(storage.size("large")).hasValue(9 << 20);
  }

  @Test
  void anUploadThatFailsLeavesNeitherAnObjectNorParts() throws IOException {
    proxy.decideBy(
        request -> request.target().contains("partNumber=2") ? Fault.LOST_REQUEST : Fault.NONE);
    OutputStream out = storage.create("large");
    assertThatThrownBy(() -> out.write(new byte[17 << 20]))
        .isInstanceOf(StorageException.class)
        .hasMessageContaining("cannot be reached");
    out.close();

    assertThat(storage.size("large")).isEmpty();
    try (S3Client admin = S3Server.shared().admin()) {
      assertThat(admin.listMultipartUploads(list -> list.bucket("lake")).uploads())
          .noneMatch(upload -> upload.key().contains(location.substring("s3://lake/".length())));
    }
  }

  @Test
  void smallFilesAreUploadedSideBySideAndSettleTellsOfAFailure() throws Exception {
    CountDownLatch allUnderWay = new CountDownLatch(3);
    proxy.decideBy(
        request -> {
          allUnderWay.countDown();
          while (allUnderWay.getCount() > 0) {
            Thread.onSpinWait();
          }
          return Fault.NONE;
        });
    WriteBehindStorage behind = new WriteBehindStorage(storage);
    for (String name : List.of("a/1", "a/2", "a/3")) {
      behind.create(name).close();
    }
    assertThat(behind.list("a")).containsExactly("1", "2", "3");

    WriteBehindStorage denied =
        new WriteBehindStorage(S3Server.open("s3://forbidden", proxy.port()));
    denied.create("a/1").close();
    assertThatThrownBy(denied::settle).isInstanceOf(StorageException.class);
  }

  @ParameterizedTest
  @CsvSource({"missing, The bucket does not exist", "forbidden, Access is denied"})
  void aBucketThatCannotBeUsedIsNamed(String bucket, String cause) throws IOException {
    Storage other = S3Server.open("s3://" + bucket + "/lake", proxy.port());

    assertThatThrownBy(() -> other.read("file"))
        .isInstanceOf(StorageException.class)
        .hasMessageContainingAll("s3://" + bucket, cause)
        .hasMessageNotContaining(System.getenv("AWS_SECRET_ACCESS_KEY"));
  }

  @ParameterizedTest
  @CsvSource({"s3://lake, s3://lake", "s3://lake/, s3://lake", "S3A://lake/a/b//, s3a://lake/a/b"})
  void aLocationIsTidiedAndKeepsItsScheme(String typed, String known) throws IOException {
    assertThat(S3Server.open(typed, proxy.port()).location()).isEqualTo(known);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "s3://key:hunter2@lake/a",
        "s3:/lake",
        "s3://lake/a/../b",
        "s3://lake/a?key=hunter2",
        "s3://127.0.0.1:9000/lake"
      })
  void aMistypedLocationIsRefusedWithoutBeingRepeated(String typed) {
    assertThatThrownBy(() -> S3Server.open(typed, proxy.port()))
        .hasMessageContaining("s3://bucket/folder")
        .hasMessageNotContaining("hunter2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "127.0.0.1:9000",
        "http://key:hunter2@127.0.0.1",
        "http://key:hunter2 @127.0.0.1",
        ""
      })
  void soIsAMistypedEndpoint(String typed) {
    assertThatThrownBy(
            () ->
                Storage.open(
                    location, Options.parse(Map.of("s3.endpoint", typed), StorageOptions.ALL)))
        .hasMessageContaining("s3.endpoint")
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }

  private void spoilNext(Fault fault) {
    AtomicBoolean next = new AtomicBoolean(true);
    proxy.decideBy(request -> next.getAndSet(false) ? fault : Fault.NONE);
  }

  @Test
  void manyFilesGoInOneRequestAndOneByOneWhereThatFails() throws IOException {
    for (String path : List.of("a/1", "a/2 & <3>", "a/4", "a/5")) {
      storage.createIfAbsent(path, new byte[1]);
    }
    List<String> methods = new CopyOnWriteArrayList<>();
    proxy.decideBy(
        request -> {
          methods.add(request.method());
          return Fault.NONE;
        });

    storage.deleteAll(List.of("a/1", "a/2 & <3>"));
    assertThat(methods).containsExactly("POST");
    assertThat(storage.list("a")).containsExactly("4", "5");

    proxy.decideBy(request -> request.method().equals("POST") ? Fault.CONFLICT : Fault.NONE);
    storage.deleteAll(List.of("a/4", "a/5"));
    assertThat(storage.list("a")).isEmpty();
  }
}
