package dev.lockstep.mirror.internal.iceberg;

import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;

/** What the snapshots of a table list, without statistics. */
record Manifests(StorageIo io, TableMetadata table) {
  List<DataFile> dataFiles(Collection<Snapshot> snapshots) throws IOException {
    List<DataFile> files = new ArrayList<>();
    for (ManifestFile manifest :
        snapshots.stream()
            .flatMap(snapshot -> snapshot.dataManifests(io).stream())
            .distinct()
            .toList()) {
      try (ManifestReader<DataFile> reader = ManifestFiles.read(manifest, io, table.specsById())) {
        reader.forEach(file -> files.add(file.copyWithoutStats()));
      }
    }
    return files;
  }

  List<DeleteFile> deleteFiles(Snapshot snapshot) throws IOException {
    List<DeleteFile> files = new ArrayList<>();
    for (ManifestFile manifest : snapshot.deleteManifests(io)) {
      try (ManifestReader<DeleteFile> reader =
          ManifestFiles.readDeleteManifest(manifest, io, table.specsById())) {
        reader.forEach(file -> files.add(file.copyWithoutStats()));
      }
    }
    return files;
  }

  /** The paths of the mirror's own files that a snapshot needs. */
  Set<String> ownFiles(Snapshot snapshot) throws IOException {
    return Stream.of(
            Stream.of(snapshot.manifestListLocation()),
            snapshot.allManifests(io).stream().map(ManifestFile::path),
            deleteFiles(snapshot).stream().map(DeleteFile::location))
        .flatMap(uris -> uris)
        .map(io::pathOf)
        .collect(toSet());
  }
}
