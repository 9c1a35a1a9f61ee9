import { defineSite, type SiteCategory } from "../site.ts";

export const CARRIERS: SiteCategory = {
  name: "parcel tracking",
  reason: "Only the carrier has the request log. A sender sees a parcel's scans, and not who looked it up.",
  sites: [
    defineSite("tools.usps.com", /^\/go\/TrackConfirmAction$/, "tLabels"),
    defineSite("www.ups.com", /^\/track\/?$/, "tracknum loc"),
    defineSite("www.fedex.com", /^\/fedextrack\/?$/, "trknbr"),
    defineSite("www.dhl.com", /^\/[a-z]{2,6}-[a-z]{2}\/home\/tracking\.html$/, "tracking-id submit"),
    defineSite("www.dhl.de", /^\/de\/privatkunden\/pakete-empfangen\/verfolgen\.html$/, "piececode"),
    defineSite("www.laposte.fr", /^\/outils\/suivre-vos-envois$/, "code"),
  ],
};
