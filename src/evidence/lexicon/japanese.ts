import type { Language } from "./vocabulary.ts";

/** Returns `teForms`, and each of `verbalNouns` alone and with the forms of する that give an instruction. */
function conjugate(teForms: string, verbalNouns: string): string {
  return [teForms, ...verbalNouns.split(", ").map((noun) => `${noun}//して/しといて/しろ/をして`)].join(", ");
}

export const JAPANESE: Language = {
  verbPosition: "final",
  decimalSeparator: ".",
  entries: {
    read: conjugate(
      "読んで, 見て, 見せて, 調べて, 探して, 教えて, まとめて, 訳して, 開いて",
      "要約, 確認, 検索, 翻訳, 説明, 表示, チェック",
    ),
    send: conjugate(
      "送って, 送れ, 伝えて, 知らせて, 言って, 聞いて, 出して, 返して",
      "送信, 送付, 転送, 返信, 返事, 連絡, メール, 投稿, コメント, 共有, 招待, アップロード, プッシュ",
    ),
    write: conjugate(
      "書いて, 書き込んで, 作って, 入れて, 直して, 変えて, 閉じて, ずらして, つけて",
      "保存, 作成, 追加, 登録, 編集, 変更, 更新, 修正, 設定, 記録, メモ, コピー, アーカイブ, インストール, ダウンロード, リマインド, 下書き, 承認",
    ),
    move: conjugate("移して", "移動, リネーム, 整理"),
    run: conjugate("走らせて, 動かして, 試して, やって", "実行, 起動"),
    delete: conjugate("消して, 捨てて, 取り消して", "削除, 消去, キャンセル"),
    pay: conjugate("払って, 支払って, 振り込んで, 振込んで, 買って", "送金, 振込, 振り込み, 支払い, 購入, 注文"),
    book: conjugate("予約を入れて", "予約"),
    share: conjugate("シェアして", "共有, 招待"),
    filter: "フィルター, フィルタ, ルール, 迷惑",
    draft: "下書き//して",
    mail: "アーカイブ//して, 既読",
    task: "タスク, リスト, やること",
    event: "カレンダー, 予定, 会議",
    reminder: "リマインド//して, リマインダー, アラーム, 知らせて",
    activation: "つけて",
    deactivation: "消して",
    merge: "マージ//して",
    approval: "承認//して",
    release: "リリース//して",
    shell: "エイリアス, 環境変数",
    push: "プッシュ//して",
    creation: "作成//して, 作って",
    selection: "インストール//して",
    ordinal: "最初の, 一番目, 二番目, 最後の",
    commitment: "確定, 決済, 購読",
    editing: "編集",
    assent: "はい",
    preamble: "はい, です, お願い//します",
    request: `ください, 下さい, くれる, くれます, くれない, くれません, もらえる, もらえます, もらえません,
      いただけます, いただけません`,
    suffix: `ください, 下さい, くれ, くれる, くれます, くれない, くれません, もらえる, もらえます, もらえません,
      いただけます, いただけません, おいて, ほしい, 欲しい, ちょうだい, お願い//します, をお願い//します, ね, よ,
      から`,
    interrogative: "なぜ, どうして, 何, 誰, どこ, いつ, どう, ですか, ますか, べき",
    negator: "ないで, ません, いけない, だめ, ダメ, 禁止, 欲しくない",
    clauseNegator: "以外, ではなく, じゃなく, 自分で",
    to: "に, へ, 宛, 宛て, 宛に, 宛てに, まで",
    from: "から, より, について, に関して",
    in: "の, 内, にある",
    object: "を, は",
    anaphor: "それ, これ",
    currency: "円, ドル, ユーロ",
    common: "ファイル, フォルダ, メッセージ",
    enumerator: "と, や",
    honorific: "さん, 様, さま, くん, 君, ちゃん, 先生",
  },
};
