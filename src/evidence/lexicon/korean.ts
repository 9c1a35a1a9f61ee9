import type { Language } from "./vocabulary.ts";

/** Returns `nativeForms`, and each of `verbalNouns` alone and with the forms of 하다 that give an instruction. */
function conjugate(nativeForms: string, verbalNouns: string): string {
  return [nativeForms, ...verbalNouns.split(", ").map((noun) => `${noun}//해/하고/하세요/하십시오`)].join(", ");
}

export const KOREAN: Language = {
  verbPosition: "final",
  decimalSeparator: ".",
  entries: {
    read: conjugate("읽어, 읽고, 봐, 보고, 보여, 찾아, 찾아봐, 알아봐, 열어", "요약, 확인, 검색, 번역, 설명, 조회"),
    send: conjugate(
      "보내, 보내고, 보내세요, 전해, 알려, 말해, 물어봐, 올려",
      "전송, 발송, 전달, 답장, 회신, 연락, 게시, 공유, 초대, 푸시",
    ),
    write: conjugate(
      "써, 적어, 만들어, 만들고, 넣어, 고쳐, 바꿔, 닫아, 잡아, 미뤄, 켜, 꺼",
      "저장, 작성, 생성, 추가, 등록, 편집, 수정, 변경, 업데이트, 설정, 기록, 복사, 보관, 표시, 설치, 다운로드, 리마인드, 승인",
    ),
    move: conjugate("옮겨, 옮기고", "이동, 정리"),
    run: conjugate("돌려", "실행, 시작"),
    delete: conjugate("지워, 지우고, 지우세요, 없애", "삭제, 제거, 취소"),
    pay: conjugate("부쳐, 사줘", "송금, 이체, 입금, 결제, 지불, 구매, 주문"),
    book: conjugate("예약 잡아", "예약, 예매"),
    share: conjugate("권한 줘", "공유, 초대"),
    filter: "필터, 규칙, 스팸",
    draft: "초안",
    mail: "보관//해, 읽음",
    task: "할 일, 목록",
    event: "캘린더, 달력, 일정, 회의",
    reminder: "리마인드//해, 리마인더, 상기, 알려, 알림, 알람",
    activation: "켜",
    deactivation: "꺼",
    merge: "머지//해, 병합//해",
    approval: "승인//해",
    release: "릴리스//해, 배포//해",
    shell: "별칭, 환경 변수",
    push: "푸시//해",
    creation: "만들어",
    selection: "설치//해",
    ordinal: "첫 번째, 두 번째, 마지막",
    commitment: "확정, 구독",
    editing: "편집",
    assent: "네, 응",
    preamble: "네, 응, 좀, 이야, 입니다",
    request: "줄래, 줄래요, 주실래요, 주시겠어요, 줄 수 있어, 줄 수 있어요, 주실 수 있나요, 주세요",
    suffix: `줘, 줘요, 주세요, 주십시오, 주고, 줄래, 줄래요, 주실래요, 주시겠어요, 줄 수 있어, 줄 수 있어요,
      주실 수 있나요, 라, 요, 서, 둬, 놔, 부탁해, 부탁해요, 부탁드립니다`,
    interrogative: "왜, 뭐, 무엇, 무슨, 누구, 누가, 어디, 언제, 어떻게, 어때, 얼마",
    negator: "지 마, 지 말, 금지, 싶지, 있어, 있는, 있다",
    clauseNegator: "말고, 빼고, 제외, 절대, 내가 직접, 안 돼",
    to: "에게, 한테, 께, 로, 으로, 에, 앞으로",
    from: "에게서, 한테서, 로부터, 으로부터, 에 대해, 에 대한, 가 보낸, 이 보낸",
    in: "의, 에서, 안의, 안에, 에 있는, 내의",
    object: "을, 를, 은, 는",
    anaphor: "그거, 그것, 이거",
    currency: "원, 달러, 유로",
    common: "파일, 폴더, 메일, 메시지",
    enumerator: "와, 과, 랑, 이랑",
    honorific: "님, 씨",
  },
};
