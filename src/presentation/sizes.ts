export function formatSize(byteCount: number): string {
  return byteCount < 2 ** 20 ? `${Math.round(byteCount / 1_024)} KB` : `${(byteCount / 2 ** 20).toFixed(1)} MB`;
}
